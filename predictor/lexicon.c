/* The groups of words. Each list has a space before and after every word. */
#include "predictor/lexicon.h"

#include <string.h>

static const struct {
    const char *name, *words;
} groups[MEANING_NONE] = {
    [MEANING_TROUBLE] =
        {"trouble",
         " abort bad broken complain die err errmsg error errors exception fail failed "
         "failure fatal illegal inf invalid isnan missing nan overflow panic raise throw "
         "unexpected unknown unsupported warn warning wrong "},
    [MEANING_SUCCESS] = {"success",
                         " allowed alive active good ok okay parsed ready status success valid "},
    [MEANING_TRACING] = {"tracing",
                         " dbg debug log logger print printf profile strict trace verbose "},
    [MEANING_EXCEPTION] =
        {"exception",
         " blocked cancel cancelled closed dead deleted deprecated disabled done empty eof "
         "exclude excluded finished force frozen hidden ignore ignored isempty keyword "
         "keywords locked no null quit removed reserved reverse skip special stop "},
    [MEANING_SETTINGS] = {"settings",
                          " cfg conf config flags opt option options opts params settings "},
    [MEANING_CACHE] = {"cache", " cache cached caches memo memoized pool registry "},
    [MEANING_MARKS] = {"marks", " mark marked marks seen used visited "},
    [MEANING_LIMIT] =
        {"limit",
         " cap capacity cols count finish height hi high last len length limit max n num rows "
         "size sz top total upper width "},
    [MEANING_FLOOR] = {"floor", " begin first init lo low lower min start "},
    [MEANING_POSITION] = {"position",
                          " col cursor i idx index j k l offset p pos position row sp "},
    [MEANING_EXTREME] =
        {"extreme",
         " best closest largest longest maximum minimum nearest shortest smallest worst "},
    [MEANING_DEPTH] = {"depth", " depth indent level lvl "},
    [MEANING_LINK] =
        {"link", " child cur current head left link next node parent prev previous right tail "},
    [MEANING_CALLBACK] =
        {"callback",
         " callback cb cmp comp compare f filter fn fun func handler hook pred predicate "},
    [MEANING_METATABLE] = {"metatable", " getmetatable meta metatable mt "},
    [MEANING_KEY] = {"key", " id key keys name "},
    [MEANING_VALUE] = {"value", " elem element item o obj object v val value x "},
    [MEANING_CHARACTER] = {"character", " b byte c ch char code codepoint cp "},
    [MEANING_TAG] = {"tag", " kind mode op state tag tp ty typ type "},
    [MEANING_SEARCH] = {"search",
                        " contains exists find found has includes lookup match matches search "},
    [MEANING_EQUALITY] = {"equality", " eq equal equals same "},
    [MEANING_ADDITION] = {"addition", " add append concat emit enqueue insert push put write "},
    [MEANING_CREATION] = {"creation",
                          " alloc build clone copy create grow make new resize setmetatable "},
    [MEANING_REMOVAL] = {"removal", " clear delete dequeue pop remove reset "},
    [MEANING_CONVERSION] = {"conversion", " format tonumber tostring "},
};

const char *lexicon_meaning_name(Meaning meaning) {
    return groups[meaning].name;
}

static uint32_t meanings_of(const char *word, size_t length) {
    char spaced[WORD_SIZE + 2] = " ";
    memcpy(spaced + 1, word, length + 1);
    spaced[length + 1] = ' ';
    for (Meaning meaning = 0; meaning < MEANING_NONE; meaning++)
        if (strstr(groups[meaning].words, spaced))
            return MEANINGS(meaning);
    return 0;
}

/* Not those of ctype.h, which follow the locale that a script may set. */
static bool is_upper(char letter) {
    return letter >= 'A' && letter <= 'Z';
}

static bool is_lower(char letter) {
    return letter >= 'a' && letter <= 'z';
}

Words lexicon_read(const char *name) {
    Words words = {0};
    while (name && *name && words.count < WORD_LIMIT) {
        char *word = words.texts[words.count];
        size_t length = 0;
        for (; is_upper(*name) && length < WORD_SIZE - 1; name++)
            word[length++] = (char)(*name - 'A' + 'a');
        for (; is_lower(*name) && length < WORD_SIZE - 1; name++)
            word[length++] = *name;
        if (length == 0) {
            name++;
            continue;
        }
        words.meanings |= meanings_of(word, length);
        words.count++;
    }
    return words;
}
