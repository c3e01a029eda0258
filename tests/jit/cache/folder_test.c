/* The cache's folder, without any code in it. */
#include "jit/cache/folder.h"
#include "tests/support/run.h"

#include <criterion/criterion.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static bool has_entry(uint64_t key) {
    size_t size = 0;
    char *bytes = folder_read(scratch_path("a/cache"), key, &size);
    bool is_found = bytes != NULL;
    free(bytes);
    return is_found;
}

static void set_age(const char *name, time_t seconds) {
    struct timespec then = {.tv_sec = time(NULL) - seconds};
    cr_assert_eq(utimensat(AT_FDCWD, scratch_path(name), (struct timespec[]){then, then}, 0), 0);
}

Test(folder, gives_up_the_oldest_entries_and_abandoned_files) {
    const char *folder = scratch_path("a/cache");
    for (uint64_t key = 1; key <= 3; key++)
        cr_assert(folder_write(folder, key, "12345678", 8));
    scratch_write("a/cache/0000000000000009.tvmcode.1.1", "left by a killed run");
    scratch_write("a/cache/0000000000000009.tvmcode.2.2", "being written");
    set_age("a/cache/0000000000000009.tvmcode.1.1", 3600);
    set_age("a/cache/0000000000000002.tvmcode", 200);
    set_age("a/cache/0000000000000003.tvmcode", 100);

    FolderUsage left;
    cr_assert(folder_trim(folder, (FolderUsage){2, UINT64_MAX}, &left));
    cr_expect_eq(scratch_count("a/cache/*"), 3);
    cr_assert(folder_trim(folder, (FolderUsage){2, left.bytes - 1}, &left));
    cr_expect(has_entry(1) && !has_entry(2) && !has_entry(3));
}

Test(folder, takes_no_entry_for_another) {
    cr_assert(folder_write(scratch_path("a/cache"), 1, "code", 4));
    cr_assert_eq(rename(scratch_path("a/cache/0000000000000001.tvmcode"),
                        scratch_path("a/cache/0000000000000002.tvmcode")),
                 0);
    cr_expect_not(has_entry(2));
}

Test(folder, always_has_a_whole_entry_while_another_process_writes) {
    enum { WRITES = 200 };
    static char bytes[100000];
    const char *folder = scratch_path("a/cache");
    cr_assert(folder_write(folder, 1, bytes, sizeof bytes));
    pid_t writer = fork();
    for (int i = 0; i < WRITES; i++) {
        bytes[i] = (char)(writer ? 1 : 2);
        if (!folder_write(folder, 1, bytes, sizeof bytes) || !has_entry(1))
            _exit(EXIT_FAILURE);
    }
    if (writer == 0)
        _exit(EXIT_SUCCESS);
    int status = 0;
    cr_expect(waitpid(writer, &status, 0) == writer && status == 0);
    cr_expect_eq(scratch_count("a/cache/*"), 1);
}
