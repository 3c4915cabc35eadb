// The compute passes: one applies the painter's writes to the records, and one culls batches into indirect commands.

struct Volume {
    planes: array<vec4f, 5>,
    smallest: f32,
}

struct Job {
    index_count: u32,
    first_index: u32,
    first_vertex: u32,
    first_instance: u32,
    // Where its entries start.
    first_entry: u32,
    first_cluster: u32,
    clusters: u32,
    view: u32,
}

struct Jobs {
    // The instances that the camera's view keeps.
    drawn: atomic<u32>,
    count: u32,
    volumes: array<Volume, 8>,
    jobs: array<Job>,
}

@group(0) @binding(0) var<storage, read_write> records: array<vec4u>;
// A `Write` for each workgroup, and then their rows.
@group(0) @binding(1) var<storage> writes: array<vec4u>;
@group(0) @binding(2) var<storage, read_write> jobs: Jobs;
// A command for each job, and then the entries.
@group(0) @binding(3) var<storage, read_write> output: array<u32>;

// Two words for each cluster.
var<workgroup> visible: array<atomic<u32>, 128>;

fn count_below(mask: vec2u, lane: u32) -> u32 {
    let below = (1u << (lane % 32u)) - 1u;
    let counts = countOneBits(mask & select(vec2u(below, 0u), vec2u(0xffffffffu, below), lane >= 32u));
    return counts.x + counts.y;
}

@compute @workgroup_size(64)
fn scatter(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    let item = writes[group.x];
    if has_bit(item.xy, lane) {
        let stride = item.w % 4u;
        let first = item.w / 4u + count_below(item.xy, lane) * stride;
        for (var row = 0u; row < stride; row++) {
            records[item.z + lane * stride + row] = writes[first + row];
        }
    }
}

// A page's box may be infinite, and a comparison with NaN keeps it.
fn is_page_outside(volume: Volume, page: u32) -> bool {
    let centre = vec4f(from_scene(records[page + 1u].w, floats_at(page + 1u).xyz), 1.0);
    let half = floats_at(page + 2u).xyz;
    var is_outside = false;
    for (var index = 0u; index < 5u; index++) {
        let plane = volume.planes[index];
        is_outside |= dot(plane, centre) + dot(abs(plane.xyz), half) < 0.0;
    }
    return is_outside;
}

fn is_entity_inside(volume: Volume, page: u32, lane: u32) -> bool {
    let look = look_and_pose(page, lane).x;
    let matrix = entity_matrix(page, lane);
    let centre = vec4f(vec4f(floats_at(look).xyz, 1.0) * matrix, 1.0);
    let half = floats_at(look + 1u).xyz;
    let radius = length(half * mat3x3f(abs(matrix[0].xyz), abs(matrix[1].xyz), abs(matrix[2].xyz)));
    var is_inside = radius >= volume.smallest;
    for (var index = 0u; index < 5u; index++) {
        let plane = volume.planes[index];
        is_inside &= dot(plane, centre) + dot(abs((matrix * plane.xyz).xyz), half) >= 0.0;
    }
    return is_inside;
}

@compute @workgroup_size(64)
fn cull(
    @builtin(workgroup_id) group: vec3u,
    @builtin(num_workgroups) groups: vec3u,
    @builtin(local_invocation_index) lane: u32,
) {
    let index = group.y * groups.x + group.x;
    var job: Job;
    if index < jobs.count {
        job = jobs.jobs[index];
    }

    let volume = jobs.volumes[job.view];

    // First each lane culls a cluster by its page.
    var candidates = vec2u(0u);
    if lane < job.clusters {
        let cluster = records[job.first_cluster + lane];
        candidates = select(cluster.xy & records[cluster.z].xy, vec2u(0u), is_page_outside(volume, cluster.z));
    }
    atomicStore(&visible[2u * lane], candidates.x);
    atomicStore(&visible[2u * lane + 1u], candidates.y);
    workgroupBarrier();

    // Then each lane culls one entity of every cluster.
    let bit = 1u << (lane % 32u);
    for (var at = 0u; at < job.clusters; at++) {
        let word = 2u * at + lane / 32u;
        if (atomicLoad(&visible[word]) & bit) != 0u && !is_entity_inside(volume, records[job.first_cluster + at].z, lane) {
            atomicAnd(&visible[word], ~bit);
        }
    }
    workgroupBarrier();

    var count = 0u;
    for (var at = 0u; at < job.clusters; at++) {
        let mask = vec2u(atomicLoad(&visible[2u * at]), atomicLoad(&visible[2u * at + 1u]));
        if has_bit(mask, lane) {
            output[5u * jobs.count + job.first_entry + count + count_below(mask, lane)] = (job.first_cluster + at) * 64u + lane;
        }
        count += countOneBits(mask.x) + countOneBits(mask.y);
    }
    if lane == 0u && index < jobs.count {
        output[5u * index] = job.index_count;
        output[5u * index + 1u] = count;
        output[5u * index + 2u] = job.first_index;
        output[5u * index + 3u] = job.first_vertex;
        output[5u * index + 4u] = job.first_instance;
        if job.view == 0u && count != 0u {
            atomicAdd(&jobs.drawn, count);
        }
    }
}
