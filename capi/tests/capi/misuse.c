// Calls every function in the header with each handle and each pointer wrong in turn. programs.rs writes the calls.

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "metes.h"

typedef struct {
    MetesWorld world;
    MetesScene scene;
    MetesPlayer player;
    MetesTerrain terrain;
    MetesMesh mesh;
    MetesLand land;
    MetesRequest request;
    // The request is in a world of its own, or `metes_world_finish_loading` would wait for it.
    MetesWorld waiting;
} Handles;

// Each pointer argument has one of these, full of zeros.
static uint64_t zeros[8][32];
static int failures;

static void need(MetesStatus status) {
    if (status != METES_OK) {
        printf("the set-up failed: %s\n", metes_last_error());
        exit(EXIT_FAILURE);
    }
}

static void keep_request(void *handles, const char *path, MetesRequest request) {
    (void)path;
    ((Handles *)handles)->request = request;
}

static void has_no_files(void *unused, const char *path, MetesRequest request) {
    (void)unused;
    (void)path;
    need(metes_request_fail(request, NULL));
}

static void set_up(Handles *it) {
    MetesSettings settings;
    need(metes_default_settings(&settings));
    // With no background threads, the step itself asks for the model.
    settings.background_threads = 0;
    need(metes_world_create(&settings, &it->waiting));
    need(metes_scene_add_global(it->waiting, keep_request, it, &it->scene));
    need(metes_entity_write(it->waiting, it->scene, 512, 1041, METES_WRITE_SET, (const uint8_t *)"\n\1m", 3));
    need(metes_world_step(it->waiting, 0));

    need(metes_world_create(&settings, &it->world));
    need(metes_scene_add_global(it->world, NULL, NULL, &it->scene));
    const MetesProfile profile = {.address = "0x01", .avatar = {.name = ""}};
    const MetesCamera camera = {{{0, 1e6, 0}, {0, 0, 0, 1}}, 1, 1, 1, 1};
    need(metes_player_join(it->world, &profile, &camera.pose, &it->player));
    need(metes_world_set_camera(it->world, &camera));
    need(metes_terrain_add(it->world, "flat", &it->terrain));
    need(metes_terrains_settle(it->world));
    MetesMeshChange changes[64];
    uint32_t count = 0;
    need(metes_terrains_take_mesh_changes(it->world, METES_MESHES_DRAWN, changes, 64, &count));
    it->mesh = changes[0].mesh;
    const MetesParcel parcel = {0, 0};
    need(metes_land_create(&parcel, 1, &parcel, 0, 0, &it->land));
}

// The last call may have destroyed the world or the land already.
static void tear_down(const Handles *it) {
    need(metes_world_destroy(it->waiting));
    (void)metes_world_destroy(it->world);
    (void)metes_land_destroy(it->land);
}

// Zeros are not valid for every argument, so a call may fail as it does with nothing else wrong.
static void expect(const char *call, MetesStatus found, MetesStatus wanted, MetesStatus with_zeros) {
    if (found == METES_ERROR_PANIC || (found != wanted && (found == METES_OK || found != with_zeros))) {
        printf("%s gave %d, and not %d: %s\n", call, (int)found, (int)wanted, metes_last_error());
        failures++;
    }
}

#define TRY(call) (memset(zeros, 0, sizeof zeros), call)

int main(void) {
    Handles stale = {0};
    set_up(&stale);
    tear_down(&stale);
#include "calls.inc"
    return failures == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
