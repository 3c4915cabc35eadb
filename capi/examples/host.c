// Runs a scene's saved state for a second, with a player, and lists what is outside its land.
// TERRAIN is "flat", "planet" or a TOML file.
//
//   cargo build --release --package metes-capi
//   cc -std=c99 -Icapi/include capi/examples/host.c -Ltarget/release -lmetes -o host
//   LD_LIBRARY_PATH=target/release ./host SCENE_FOLDER [TERRAIN]

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "metes.h"

enum { FRAMES = 32 };

static void check(MetesStatus status) {
    if (status != METES_OK) {
        fprintf(stderr, "error %" PRIu32 ": %s\n", status, metes_last_error());
        exit(EXIT_FAILURE);
    }
}

// For a call that is given no buffer, to learn how long one must be.
static void check_count(MetesStatus status) {
    check(status == METES_ERROR_SHORT_BUFFER ? METES_OK : status);
}

// The result is never null, since a null buffer tells a step to skip that output.
static void *resize(void *items, uint32_t count, size_t size) {
    void *resized = realloc(items, (count + (size_t)1) * size);
    if (resized == NULL) {
        abort();
    }
    return resized;
}

static void enter(MetesWorld world, MetesPoint feet) {
    const MetesPose pose = {feet, {0, 0, 0, 1}};
    const MetesProfile profile = {.address = "0x01", .avatar = {.name = "Me"}, .is_primary = 1};
    MetesPlayer player = 0;
    check(metes_player_join(world, &profile, &pose, &player));

    MetesCamera camera = {.pose = pose, .vertical_fov = 1, .aspect = 1.5F, .screen_height = 1080, .layers = 1};
    camera.pose.position.y += 1.7;
    check(metes_world_set_camera(world, &camera));
}

// A client would also put the bytes from the scene's code in `frame->crdt`, and hand that code the replies.
static void run_frame(MetesWorld world, MetesSceneFrame *frame) {
    const MetesStatus status = metes_world_step_scenes(world, 1.0 / FRAMES, frame, 1);
    check_count(status == METES_ERROR_IN_SCENE ? frame->status : status);

    // A short buffer has lost nothing, so grow it and ask again.
    if (frame->reply_count > frame->reply_capacity) {
        frame->reply_capacity = 2 * frame->reply_count;
        frame->replies = resize(frame->replies, frame->reply_capacity, 1);
        check(metes_scene_collect(world, frame->scene, frame->replies, frame->reply_capacity, &frame->reply_count));
    }
    if (frame->matrix_count > frame->matrix_capacity) {
        frame->matrix_capacity = 2 * frame->matrix_count;
        frame->matrices = resize(frame->matrices, frame->matrix_capacity, sizeof(MetesMatrix));
        check(metes_scene_matrices(world, frame->scene, frame->matrices, frame->matrix_capacity, &frame->matrix_count));
    }
}

static void list_outside(MetesWorld world, const MetesSceneFrame *frame) {
    uint32_t count = frame->matrix_count;
    uint8_t *verdicts = resize(NULL, count, 1);
    MetesEntity *entities = resize(NULL, count, sizeof(MetesEntity));
    check(metes_scene_verdicts(world, frame->scene, verdicts, count, &count));
    check(metes_scene_entities(world, frame->scene, entities, count, &count));
    for (uint32_t index = 0; index < count; index++) {
        if (verdicts[index] == METES_VERDICT_OUTSIDE) {
            const float *rows = frame->matrices[index].rows;
            printf("entity %" PRIu32 " is outside, at x %.2f and z %.2f\n", entities[index], rows[3], rows[11]);
        }
    }
    free(entities);
    free(verdicts);
}

static void look_down(MetesWorld world, MetesPoint feet) {
    const MetesRay ray = {{feet.x, 100, feet.z}, {0, -1, 0}, 200, METES_LAYER_PHYSICS};
    MetesHit hit;
    check(metes_world_raycast(world, &ray, 1, &hit));
    if (hit.target.kind == METES_TARGET_COLLIDER) {
        printf("a ray from above hits entity %" PRIu32 "\n", hit.target.entity);
    }
}

static void upload_terrain(MetesWorld world, const char *source) {
    MetesTerrain terrain = 0;
    check(metes_terrain_add(world, source, &terrain));
    // A client leaves this out after its loading screen, and detail then arrives over the next steps.
    check(metes_terrains_settle(world));

    uint32_t count = 0;
    check_count(metes_terrains_take_mesh_changes(world, METES_MESHES_DRAWN, NULL, 0, &count));
    MetesMeshChange *changes = resize(NULL, count, sizeof(MetesMeshChange));
    check(metes_terrains_take_mesh_changes(world, METES_MESHES_DRAWN, changes, count, &count));
    MetesVertex *vertices = NULL;
    uint32_t uploaded = 0;
    for (uint32_t index = 0; index < count; index++) {
        if (changes[index].is_new) {
            MetesMeshInfo mesh;
            check(metes_mesh_info(world, changes[index].mesh, &mesh));
            vertices = resize(vertices, mesh.vertex_count, sizeof(MetesVertex));
            check(metes_mesh_vertices(world, changes[index].mesh, vertices, mesh.vertex_count, &mesh.vertex_count));
            uploaded += mesh.vertex_count;
        }
    }
    printf("the terrain has %" PRIu32 " vertices\n", uploaded);
    free(vertices);
    free(changes);
}

int main(int argc, char **argv) {
    if (argc != 2 && argc != 3) {
        fputs("usage: host SCENE_FOLDER [TERRAIN]\n", stderr);
        return EXIT_FAILURE;
    }
    if (metes_abi_version() != METES_ABI_VERSION) {
        fputs("metes.h is from another version of the library\n", stderr);
        return EXIT_FAILURE;
    }
    MetesWorld world = 0;
    check(metes_start_threads(0));
    check(metes_world_create(NULL, &world));

    MetesSceneFrame frame = {.replies = resize(NULL, 0, 1), .matrices = resize(NULL, 0, sizeof(MetesMatrix))};
    frame.keeps_matrices = 1;
    MetesSceneInfo scene;
    check(metes_scene_load_folder(world, argv[1], &frame.scene));
    check(metes_scene_info(world, frame.scene, &scene));
    check(metes_world_finish_loading(world));
    const MetesPoint feet = {scene.origin.x + 8, 0, scene.origin.z + 8};
    enter(world, feet);

    uint32_t replied = 0;
    for (int number = 0; number < FRAMES; number++) {
        run_frame(world, &frame);
        replied += frame.reply_count;
    }
    printf("the scene's code was sent %" PRIu32 " bytes\n", replied);
    list_outside(world, &frame);
    look_down(world, feet);
    uint64_t hash = 0;
    check(metes_world_state_hash(world, &hash));
    printf("the state's hash is %016" PRIx64 "\n", hash);
    if (argc == 3) {
        upload_terrain(world, argv[2]);
    }

    check(metes_world_destroy(world));
    free(frame.matrices);
    free(frame.replies);
    return EXIT_SUCCESS;
}
