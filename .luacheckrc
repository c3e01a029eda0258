std = "lua54"
exclude_files = {"build/**"}

-- Benchmarks also run under LuaJIT, and give old libraries the Lua 5.1 names that they expect.
files["bench"] = {std = "max"}
