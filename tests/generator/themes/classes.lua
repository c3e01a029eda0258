-- Metatables in every idiom, and later changes to them. Every obj has the methods of Base.
-- Metamethods have fixed bodies, so that none can trigger itself.
local CONSTRUCTORS = {
    "setmetatable(%s, Base)", "setmetatable(%s, Derived)", "setmetatable(%s, {__index = Base})",
    "setmetatable(%s, {__index = Derived})", "setmetatable(%s, shared)", "Base:new(%s)",
    "Derived:new(%s)",
}

local function constructors(fields)
    local templates = {}
    for position, constructor in ipairs(CONSTRUCTORS) do
        templates[position] = constructor:format(fields)
    end
    return templates
end

return {
    overrides = {
        first_object = constructors("$fields"),
        new_object = constructors("{x = $kept_int, y = $int_leaf, w = $num_leaf}"),
    },
    setup = {
        "local Base = {default = 7}\nBase.__index = Base",
        "local Derived = setmetatable({}, `Base {__index=Base}`)\nDerived.__index = Derived",
        "local shared = {__index = `Base Derived`}",
        "function Base:new(o) self.__index = self; return setmetatable(o, self) end",
        "function Base:get() return self.x end",
        "local Number = {}",
        "local function number(n) return setmetatable({n = n}, Number) end",
        'local function plain(a) return type(a) == "table" and a.n or a end',
        "function Number.__add(a, b) return number(plain(a) + plain(b)) end",
        "function Number.__lt(a, b) return plain(a) < plain(b) end",
        "function Number.__le(a, b) u = 3; return plain(a) <= plain(b) and 1 or nil end",
        "function Number.__eq(a, b) return a.n == b.n end",
        "function Number.__call(a, b) return a.n + b, b end",
        "function Number.__len(a) v = 4; return a.n end",
        [[
        for _, name in ipairs {"sub", "mul", "div", "mod", "pow", "idiv", "band", "bor", "bxor",
                               "shl", "shr", "concat", "unm", "bnot"} do
            Number["__" .. name] = function(a) g = #name; return plain(a) end
        end]],
        "local boxed = number(5)",
        "local store = {x = 1}",
        "local proxy = setmetatable({}, {__index = $reader, __newindex = $writer})",
    },
    functions = {
        "function Base.step(@self:obj, @a:int)\n    $leaf_body\n    return $int\nend",
        "function Derived.`step step other`(@self:obj, @a:int)\n    return Base.step(@self, @a) + $int\nend",
    },
    report = {"print(store.x, store.y, rawget(proxy, 'x'), Base.default)"},
    reader = {"store", "function(_, k) v = tick; return store[k] end"},
    writer = {"store", "function(_, k, x) u = tick; store[k] = x end"},
    class = {"`Base Derived`"},
    metatable = {"`Base Derived shared getmetatable(p) getmetatable(q)`"},
    int = {
        "?calls $obj:step($int)", "?calls $obj:step($int)", "$obj:get()", "$obj.default",
        "Base.get($obj)", "($new_object):get()", "($obj.z or 0)", "$class.default", "(proxy.`x y` or 0)",
        "(number($int) + `$int boxed`).n", "(boxed `- * / % ^ // & | ~ << >> ..` $int)",
        "($int `- * % &` boxed)", "(`- ~ #`boxed)", "(boxed($int))",
    },
    test = {
        "(boxed $order number($int))", "($int `< <= > >=` boxed)", "(getmetatable($obj) == $class)",
        "$obj.missing",
    },
    statement = {
        "local @o:obj = $new_object", "?calls $obj:step($int)", "?calls local @k:int = $obj:step($int)",
        "$obj.`z default` = $test and $count or nil", "proxy.`x y` = $kept_int",
        "proxy[$count % 3] = $count", "Base.default = $count", "setmetatable($obj, `Base Derived shared`)",
        "?outer $obj_variable = $new_object",
        "?outer if $rare then\n    $change\nend",
        [[
        local @meta = {__index = Base}
        local @o = setmetatable({x = $int}, @meta)
        if `$test $rare` then @meta.__index = {get = Base.get, default = 1} end
        local @k:int = @o:get() + @o.default]],
    },
    change = {
        "function $class:get() return self.y + `1..9` end",
        "function $class.step(_, a) return a `+ * -` `1..9` end",
        "Derived.`get step default` = nil", "$class.`default z missing` = `1..9`",
        "rawset($class, 'default', `1..9`)", "`p q`.get = function() return `1..9` end",
        "`p q`.`get default` = nil", "setmetatable(`p q`, `Base Derived shared {__index=Derived}`)",
        "shared.__index = $class", "getmetatable(`p q`).__index = Base",
        "shared.__index = function(_, k) u = 2; return Derived[k] end",
        "setmetatable(Derived, {__index = function(_, k) return Base[k] end})",
        "setmetatable(Base, `{__index={z=5}} nil`)",
        "$metatable.__newindex = function(t, k, x) v = 6; rawset(t, k, x) end",
        "$metatable.__newindex = nil", "$metatable.__eq = function() return true end",
        "getmetatable(proxy).__index = $reader", "getmetatable(proxy).__newindex = `$writer nil`",
        "Number.`__sub __mul __len __call __unm __band` = function() return `1..9` end",
        "Number.__eq = nil", "setmetatable(_G, {__index = {g = 11}}); g = nil",
    },
    episode = {
        "$change\n$runs", "$change\n$runs",
        "setmetatable(p, nil)\n$runs\nsetmetatable(p, $class)",
        "do\n    local @old = Base.get\n    Base.get = `nil 5 boxed`\n    $runs\n    Base.get = @old\nend",
        "`u v g p.x` = boxed\n$runs\n$repair",
        'shared.__metatable = "locked"\nprint(pcall(work, 9, 1, 2, 0.5, "s", p))\nshared.__metatable = nil',
        "debug.setmetatable(nil, {__index = Base, __add = rawequal})\n$odd_run\ndebug.setmetatable(nil, nil)\n$repair",
    },
}
