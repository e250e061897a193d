#include "formats/otf2/catalog.h"

#include <stdlib.h>
#include <string.h>

uint64_t otf2_value_number(OTF2_Type type, OTF2_AttributeValue value)
{
    if (type == OTF2_TYPE_UINT64 || type == OTF2_TYPE_INT64)
        return value.uint64;
    return type == OTF2_TYPE_UINT8 ? value.uint8 : value.uint32;
}

/* Of two entries with one id, the first counts. */
static OTF2_CallbackCode add(struct catalog *catalog, enum entry_kind kind, struct entry entry)
{
    struct entry_table *table = &catalog->tables[kind];
    if (kind < ENTRY_COORDINATE) {
        if (map_get(&table->by_id, entry.id) != NONE)
            return OTF2_CALLBACK_SUCCESS;
        map_put(&table->by_id, entry.id, (uint32_t)table->count);
    }
    entry.model = NONE;
    ARRAY_PUSH(*table, entry);
    return OTF2_CALLBACK_SUCCESS;
}

#define ADD(kind, ...) add(catalog, (kind), (struct entry){__VA_ARGS__})

static const uint64_t *widen(struct catalog *catalog, const uint32_t *numbers, size_t count)
{
    uint64_t *wide = ARENA_NEW(&catalog->arena, uint64_t, count);
    for (size_t i = 0; i < count; i++)
        wide[i] = numbers[i];
    return wide;
}

static OTF2_CallbackCode on_clock(void *data, uint64_t resolution, uint64_t offset,
                                  uint64_t length, uint64_t epoch)
{
    struct catalog *catalog = data;
    catalog->ticks_per_second = resolution;
    catalog->first_tick = offset;
    catalog->length = length;
    catalog->epoch = epoch;
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_string(void *data, OTF2_StringRef id, const char *text)
{
    struct catalog *catalog = data;
    return ADD(ENTRY_STRING, .id = id, .text = arena_string(catalog->texts, text));
}

static OTF2_CallbackCode on_attribute(void *catalog, OTF2_AttributeRef id, OTF2_StringRef name,
                                      OTF2_StringRef description, OTF2_Type type)
{
    (void)description;
    return ADD(ENTRY_ATTRIBUTE, .id = id, .name = name, .type = type);
}

static OTF2_CallbackCode on_tree_node(void *catalog, OTF2_SystemTreeNodeRef id,
                                      OTF2_StringRef name, OTF2_StringRef class,
                                      OTF2_SystemTreeNodeRef parent)
{
    return ADD(ENTRY_TREE_NODE, .id = id, .name = name, .second = class, .parent = parent);
}

static OTF2_CallbackCode on_domain(void *catalog, OTF2_SystemTreeNodeRef node,
                                   OTF2_SystemTreeDomain domain)
{
    return domain == OTF2_SYSTEM_TREE_DOMAIN_SHARED_MEMORY
               ? ADD(ENTRY_SHARED_MEMORY, .parent = node)
               : OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_node_property(void *catalog, OTF2_SystemTreeNodeRef node,
                                          OTF2_StringRef name, OTF2_Type type,
                                          OTF2_AttributeValue value)
{
    return ADD(ENTRY_NODE_PROPERTY, .parent = node, .name = name, .type = type,
               .number = otf2_value_number(type, value));
}

static OTF2_CallbackCode on_location_group(void *catalog, OTF2_LocationGroupRef id,
                                           OTF2_StringRef name, OTF2_LocationGroupType type,
                                           OTF2_SystemTreeNodeRef node,
                                           OTF2_LocationGroupRef creator)
{
    return ADD(ENTRY_LOCATION_GROUP, .id = id, .name = name, .type = type, .parent = node,
               .second = creator);
}

static OTF2_CallbackCode on_group_property(void *catalog, OTF2_LocationGroupRef group,
                                           OTF2_StringRef name, OTF2_Type type,
                                           OTF2_AttributeValue value)
{
    return ADD(ENTRY_GROUP_PROPERTY, .parent = group, .name = name, .type = type,
               .number = otf2_value_number(type, value));
}

static OTF2_CallbackCode on_location(void *catalog, OTF2_LocationRef id, OTF2_StringRef name,
                                     OTF2_LocationType type, uint64_t events,
                                     OTF2_LocationGroupRef group)
{
    return ADD(ENTRY_LOCATION, .id = id, .name = name, .type = type, .number = events,
               .parent = group);
}

static OTF2_CallbackCode on_region(void *catalog, OTF2_RegionRef id, OTF2_StringRef name,
                                   OTF2_StringRef canonical, OTF2_StringRef description,
                                   OTF2_RegionRole role, OTF2_Paradigm paradigm,
                                   OTF2_RegionFlag flags, OTF2_StringRef file, uint32_t first,
                                   uint32_t last)
{
    (void)description, (void)flags;
    return ADD(ENTRY_REGION, .id = id, .name = name, .second = canonical, .type = role,
               .paradigm = paradigm, .file = file, .lines = {first, last});
}

static OTF2_CallbackCode on_source(void *catalog, OTF2_SourceCodeLocationRef id,
                                   OTF2_StringRef file, uint32_t line)
{
    return ADD(ENTRY_SOURCE, .id = id, .file = file, .lines = {line});
}

static OTF2_CallbackCode on_context(void *catalog, OTF2_CallingContextRef id,
                                    OTF2_RegionRef region, OTF2_SourceCodeLocationRef source,
                                    OTF2_CallingContextRef parent)
{
    (void)parent;
    return ADD(ENTRY_CONTEXT, .id = id, .parent = region, .second = source);
}

static OTF2_CallbackCode on_group(void *data, OTF2_GroupRef id, OTF2_StringRef name,
                                  OTF2_GroupType type, OTF2_Paradigm paradigm,
                                  OTF2_GroupFlag flags, uint32_t count, const uint64_t *members)
{
    struct catalog *catalog = data;
    return ADD(ENTRY_GROUP, .id = id, .name = name, .type = type, .paradigm = paradigm,
               .number = flags, .member_count = count,
               .members =
                   count ? arena_copy(&catalog->arena, members, count * sizeof *members) : NULL);
}

static OTF2_CallbackCode on_comm(void *catalog, OTF2_CommRef id, OTF2_StringRef name,
                                 OTF2_GroupRef group, OTF2_CommRef parent, OTF2_CommFlag flags)
{
    (void)flags;
    return ADD(ENTRY_COMM, .id = id, .name = name, .group = group, .second = OTF2_UNDEFINED_GROUP,
               .parent = parent);
}

static OTF2_CallbackCode on_intercomm(void *catalog, OTF2_CommRef id, OTF2_StringRef name,
                                      OTF2_GroupRef first, OTF2_GroupRef second,
                                      OTF2_CommRef common, OTF2_CommFlag flags)
{
    (void)flags;
    return ADD(ENTRY_COMM, .id = id, .name = name, .group = first, .second = second,
               .parent = common);
}

static OTF2_CallbackCode on_window(void *catalog, OTF2_RmaWinRef id, OTF2_StringRef name,
                                   OTF2_CommRef comm, OTF2_RmaWinFlag flags)
{
    (void)flags;
    return ADD(ENTRY_WINDOW, .id = id, .name = name, .parent = comm);
}

static OTF2_CallbackCode on_file(void *catalog, OTF2_IoFileRef id, OTF2_StringRef name,
                                 OTF2_SystemTreeNodeRef scope)
{
    (void)scope;
    return ADD(ENTRY_FILE, .id = id, .name = name);
}

static OTF2_CallbackCode on_handle(void *catalog, OTF2_IoHandleRef id, OTF2_StringRef name,
                                   OTF2_IoFileRef file, OTF2_IoParadigmRef paradigm,
                                   OTF2_IoHandleFlag flags, OTF2_CommRef comm,
                                   OTF2_IoHandleRef above)
{
    (void)paradigm, (void)flags;
    return ADD(ENTRY_HANDLE, .id = id, .name = name, .file = file, .parent = comm,
               .second = above);
}

static OTF2_CallbackCode on_dimension(void *catalog, OTF2_CartDimensionRef id, OTF2_StringRef name,
                                      uint32_t size, OTF2_CartPeriodicity periodic)
{
    return ADD(ENTRY_DIMENSION, .id = id, .name = name, .number = size, .type = periodic);
}

static OTF2_CallbackCode on_topology(void *catalog, OTF2_CartTopologyRef id, OTF2_StringRef name,
                                     OTF2_CommRef comm, uint8_t count,
                                     const OTF2_CartDimensionRef *dimensions)
{
    return ADD(ENTRY_TOPOLOGY, .id = id, .name = name, .parent = comm, .member_count = count,
               .members = widen(catalog, dimensions, count));
}

static OTF2_CallbackCode on_coordinate(void *catalog, OTF2_CartTopologyRef topology, uint32_t rank,
                                       uint8_t count, const uint32_t *coordinates)
{
    return ADD(ENTRY_COORDINATE, .parent = topology, .number = rank, .member_count = count,
               .members = widen(catalog, coordinates, count));
}

static OTF2_GlobalDefReaderCallbacks *new_callbacks(void)
{
    OTF2_GlobalDefReaderCallbacks *callbacks = OTF2_GlobalDefReaderCallbacks_New();
#define ON(record, function)                                                                      \
    OTF2_GlobalDefReaderCallbacks_Set##record##Callback(callbacks, function)
    ON(ClockProperties, on_clock);
    ON(String, on_string);
    ON(Attribute, on_attribute);
    ON(SystemTreeNode, on_tree_node);
    ON(SystemTreeNodeDomain, on_domain);
    ON(SystemTreeNodeProperty, on_node_property);
    ON(LocationGroup, on_location_group);
    ON(LocationGroupProperty, on_group_property);
    ON(Location, on_location);
    ON(Region, on_region);
    ON(SourceCodeLocation, on_source);
    ON(CallingContext, on_context);
    ON(Group, on_group);
    ON(Comm, on_comm);
    ON(InterComm, on_intercomm);
    ON(RmaWin, on_window);
    ON(IoRegularFile, on_file);
    ON(IoHandle, on_handle);
    ON(CartDimension, on_dimension);
    ON(CartTopology, on_topology);
    ON(CartCoordinate, on_coordinate);
#undef ON
    return callbacks;
}

bool catalog_read(struct catalog *catalog, OTF2_Reader *library, struct arena *texts)
{
    *catalog = (struct catalog){.texts = texts};
    OTF2_GlobalDefReader *reader = OTF2_Reader_GetGlobalDefReader(library);
    if (!reader)
        return false;
    OTF2_GlobalDefReaderCallbacks *callbacks = new_callbacks();
    uint64_t count;
    bool read = !OTF2_Reader_RegisterGlobalDefCallbacks(library, reader, callbacks, catalog) &&
                !OTF2_Reader_ReadAllGlobalDefinitions(library, reader, &count);
    OTF2_GlobalDefReaderCallbacks_Delete(callbacks);
    OTF2_Reader_CloseGlobalDefReader(library, reader);
    return read;
}

const char *catalog_text(const struct catalog *catalog, uint64_t id)
{
    const struct entry *string = catalog_find(catalog, ENTRY_STRING, id);
    return string ? string->text : "";
}

void catalog_free(struct catalog *catalog)
{
    for (size_t i = 0; i < ENTRY_KINDS; i++) {
        free(catalog->tables[i].items);
        map_free(&catalog->tables[i].by_id);
    }
    arena_free(&catalog->arena);
}
