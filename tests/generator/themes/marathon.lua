-- Enough work for the compiler's own policy to act: these programs run without --compile-after, so
-- that code comes from the queue, and stays in use after a guard has failed.
return {
    -- The worker starts only in a script that has run for some time.
    setup = {"for _ = 1, 2100000 do end"},
    functions = {"local laps = `20..50`"},
    overrides = {
        episode = {
            "for _ = 1, laps do\n    $run\nend\n$change\n$runs\n$repair",
            "for _ = 1, laps do\n    $odd_run\n    $repair\n    $run\nend",
            "$change\n$odd_run\n$repair\n$runs",
        },
    },
}
