/* From a layout's name to its description and back: see layouts.h. The name is the hash of an
 * origin and then of each key, rehashed for all but the first of several look-alikes. */
#include "profiler/layouts.h"

#include "vm/object/class.h"
#include "vm/object/dictionary.h"
#include "vm/object/names.h"
#include "vm/vm.h"

#include <inttypes.h>

typedef enum Origin {
    ORIGIN_RECORD,
    ORIGIN_DICTIONARY,
    ORIGIN_ANY_METATABLE,
    ORIGIN_INDEX,
    ORIGIN_METATABLE,
    ORIGIN_COUNT
} Origin;

static const struct {
    const char *text;
    uint32_t seed;
} origins[ORIGIN_COUNT] = {
    [ORIGIN_RECORD] = {"record", SHAPE_FIRST_ROOT},
    [ORIGIN_DICTIONARY] = {"dictionary", SHAPE_DICTIONARY},
    [ORIGIN_ANY_METATABLE] = {"any metatable", CLASS_UNKNOWN},
    [ORIGIN_INDEX] = {"index", CLASS_OF_INDEX},
    [ORIGIN_METATABLE] = {"metatable", CLASS_OF_METATABLE},
};

static LayoutName name_of_look_alike(LayoutName name, uint32_t ordinal) {
    return ordinal == 0 ? name : name_with_number(name, ordinal - 1);
}

Observation layout_key(json_t *description) {
    const char *text = NULL;
    json_t *keys = NULL;
    int capacity = 0;
    int ordinal = 0;
    if (json_unpack(description, "{ss s?i s?o s?i}", "of", &text, "capacity", &capacity, "keys",
                    &keys, "ordinal", &ordinal) != 0)
        return 0;
    Origin origin = 0;
    while (origin < ORIGIN_COUNT && strcmp(origins[origin].text, text) != 0)
        origin++;
    if (origin == ORIGIN_COUNT)
        return 0;
    LayoutName name = name_with_number(origins[origin].seed, (uint32_t)capacity);
    for (size_t i = 0; i < json_array_size(keys); i++) {
        const json_t *key = json_array_get(keys, i);
        if (!json_is_string(key))
            return 0;
        name = name_with_bytes(name, json_string_value(key), json_string_length(key));
    }
    name = name_of_look_alike(name, (uint32_t)ordinal);
    if (name <= KIND_COUNT)
        return 0;
    return origin < ORIGIN_ANY_METATABLE ? observe_receiver(name, 0) : observe_receiver(0, name);
}

/* Whether the description is that of `name`, once it has the right ordinal. */
static bool settle_ordinal(json_t *description, LayoutName name) {
    Observation key = layout_key(description);
    LayoutName first = observed_shape(key) | observed_class(key);
    for (uint32_t ordinal = 0; ordinal <= ORDERED_LOOK_ALIKES; ordinal++) {
        if (name_of_look_alike(first, ordinal) != name)
            continue;
        if (ordinal > 0)
            json_object_set_new(description, "ordinal", json_integer(ordinal));
        return true;
    }
    return false;
}

static bool append_key(json_t *description, const String *key, const json_t *constants) {
    return json_object_getn(constants, key->bytes, key->length) &&
           json_array_append_new(json_object_get(description, "keys"),
                                 json_stringn(key->bytes, key->length)) == 0;
}

static json_t *keep_if(bool is_right, json_t *description) {
    if (is_right)
        return description;
    json_decref(description);
    return NULL;
}

static json_t *describe_without_keys(Origin origin, LayoutName name) {
    json_t *description = json_pack("{ss}", "of", origins[origin].text);
    return keep_if(settle_ordinal(description, name), description);
}

json_t *layout_describe_shape(const Vm *vm, LayoutName name, const json_t *constants) {
    const Shape *shape = shape_find(vm, name);
    if (!shape || shape->id == SHAPE_DICTIONARY)
        return describe_without_keys(ORIGIN_DICTIONARY, name);
    json_t *description = json_pack("{ss si s[]}", "of", origins[ORIGIN_RECORD].text, "capacity",
                                    shape->inline_capacity, "keys");
    unsigned slot = 0;
    while (slot < shape->field_count && append_key(description, shape->keys[slot], constants))
        slot++;
    return keep_if(slot == shape->field_count && settle_ordinal(description, name), description);
}

/* A class was named after the first keys that its table had then, and the table may have grown. */
static json_t *describe_by_first_keys(const Dictionary *dictionary, Origin origin, LayoutName name,
                                      const json_t *constants) {
    json_t *description = json_pack("{ss s[]}", "of", origins[origin].text, "keys");
    bool is_right = settle_ordinal(description, name);
    for (uint32_t i = 0; !is_right && i < dictionary->count && i < SHAPE_FIELD_LIMIT; i++) {
        const Entry *entry = &dictionary->entries[i];
        if (entry->key_form != KEY_SHORT_STRING)
            continue;
        /* The key of a removed entry may have been collected. */
        if (entry->value == VALUE_NIL ||
            !append_key(description, value_as_string(entry->key), constants))
            break;
        is_right = settle_ordinal(description, name);
    }
    return keep_if(is_right, description);
}

json_t *layout_describe_class(const Vm *vm, LayoutName name, const json_t *constants) {
    const Table *table = class_namesake(vm, name);
    json_t *description = describe_without_keys(ORIGIN_ANY_METATABLE, name);
    for (Origin origin = ORIGIN_INDEX; table && !description && origin < ORIGIN_COUNT; origin++)
        description = describe_by_first_keys(table->dictionary, origin, name, constants);
    return description;
}

typedef struct KeyText {
    char text[2 * sizeof(Observation) + 1];
} KeyText;

static KeyText key_text(Observation key) {
    KeyText result;
    snprintf(result.text, sizeof result.text, "%" PRIx64, key);
    return result;
}

void layouts_add(json_t *layouts, Observation key, json_t *description) {
    json_object_set_new(layouts, key_text(key).text, description);
}

json_t *layouts_find(const json_t *layouts, Observation key) {
    return json_object_get(layouts, key_text(key).text);
}
