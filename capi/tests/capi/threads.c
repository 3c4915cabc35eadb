// The rules of metes_start_threads, which needs a process of its own.

#include <assert.h>
#include <pthread.h>
#include <stddef.h>

#include "metes.h"

enum { RAYS = 4096 };

// This many rays are cast on the shared threads.
static void cast(MetesWorld world) {
    static MetesRay rays[RAYS];
    static MetesHit hits[RAYS];
    hits[RAYS - 1].target.kind = METES_TARGET_PLAYER;
    const MetesStatus status = metes_world_raycast(world, rays, RAYS, hits);
    assert(status == METES_OK && hits[RAYS - 1].target.kind == METES_TARGET_NONE);
}

static void *from_another_thread(void *world) {
    const MetesStatus status = metes_start_threads(2);
    assert(status == METES_ERROR_REFUSED);
    cast(*(const MetesWorld *)world);
    return NULL;
}

int main(void) {
    MetesWorld world = 0;
    pthread_t thread;
    const MetesStatus first = metes_start_threads(2);
    const MetesStatus second = metes_start_threads(2);
    const MetesStatus created = metes_world_create(NULL, &world);
    assert(first == METES_OK && second == METES_OK && created == METES_OK);
    cast(world);
    // This thread is one of the two, and the other must manage without it.
    if (pthread_create(&thread, NULL, from_another_thread, &world) != 0 || pthread_join(thread, NULL) != 0) {
        return 1;
    }
    return (int)metes_world_destroy(world);
}
