//! `flecs WORLD ENTITIES SCENES MOVING FRAMES` times flecs on two threads, through its C calls, and prints JSON.
//!
//! `ChildOf` would give each parent a table of its own. So entities are tagged with their depth instead, which makes one
//! table for each level, and each holds its parent's record. Levels are updated in order, each in parallel.

use std::{ptr, slice};

use flecs_ecs_sys as ecs;
use metes::glam::Affine3A;
use metes::rayon::ThreadPoolBuilder;
use metes::rayon::prelude::*;
use metes::stress::workload::{District, Failure, Moves, index_of, plans};
use metes::{Land, Parcel, Transform};
use metes_peers::harness::{Job, Peer, THREADS, first_indices};
use metes_peers::plain::cube_bounds;
use metes_testkit::two_corners::TwoCorners;

/// Fewer rows than this are not worth another task.
const MIN_ROWS: usize = 256;

/// A pointer that threads share. Each row is written by one of them.
struct Shared<T>(*mut T);

// SAFETY: no table changes its rows during a frame, and no two threads write one element.
unsafe impl<T> Send for Shared<T> {}
// SAFETY: as above.
unsafe impl<T> Sync for Shared<T> {}

impl<T> Shared<T> {
    fn get(&self) -> *mut T {
        self.0
    }
}

/// What an entity has beside its Transform, its matrix and its dirty flag.
struct Node {
    /// Null for a root.
    parent: Shared<ecs::ecs_record_t>,
    /// Its place in the client's array.
    index: u32,
    scene: u16,
    is_outside: bool,
}

/// The columns, in the order of their components' ids.
const LOCAL: i32 = 0;
const MATRIX: i32 = 1;
const DIRTY: i32 = 2;
const NODE: i32 = 3;

struct Flecs {
    world: Shared<ecs::ecs_world_t>,
    components: [ecs::ecs_entity_t; 4],
    /// One for each depth.
    tables: Vec<Shared<ecs::ecs_table_t>>,
    /// For each scene and index.
    records: Vec<Vec<Shared<ecs::ecs_record_t>>>,
    lands: Vec<TwoCorners>,
}

/// # Safety
/// The world must be live.
unsafe fn component<T>(world: *mut ecs::ecs_world_t) -> ecs::ecs_entity_t {
    // SAFETY: flecs takes a description that is zero but for the fields that are set.
    unsafe {
        let mut description: ecs::ecs_component_desc_t = std::mem::zeroed();
        (description.type_.size, description.type_.alignment) = (size_of::<T>() as i32, align_of::<T>() as i32);
        ecs::ecs_component_init(world, &description)
    }
}

/// # Safety
/// The record must be live, and its table's `column` must hold `T`.
#[inline]
unsafe fn field<T>(record: &Shared<ecs::ecs_record_t>, column: i32) -> *mut T {
    // SAFETY: the caller's.
    unsafe { ecs::ecs_record_get_by_column(record.get(), column, size_of::<T>()).cast() }
}

impl Flecs {
    fn new(districts: &[District]) -> Self {
        let (mut tables, mut records, mut lands) = (Vec::<Shared<_>>::new(), Vec::new(), Vec::new());
        // SAFETY: the world is never freed, and each column is written with its component's type.
        unsafe {
            let world = ecs::ecs_mini();
            let components = [
                component::<Transform>(world),
                component::<Affine3A>(world),
                component::<bool>(world),
                component::<Node>(world),
            ];
            assert!(components.is_sorted());
            for ((scene, plan), first) in (0..).zip(plans(districts)).zip(first_indices(districts)) {
                lands.push(TwoCorners::new(&Land::new(&plan.parcels, Parcel::default()).unwrap()));
                let (mut own, mut depths) = (Vec::<Shared<_>>::new(), Vec::<usize>::new());
                for (index, transform) in (first as u32..).zip(plan.transforms) {
                    let parent = index_of(transform.parent);
                    let depth = parent.map_or(0, |parent| depths[parent] + 1);
                    if depth == tables.len() {
                        let ids = components.into_iter().chain([ecs::ecs_new(world)]);
                        tables.push(Shared(
                            ids.fold(ptr::null_mut(), |table, id| ecs::ecs_table_add_id(world, table, id)),
                        ));
                    }
                    let record = Shared(ecs::ecs_record_find(world, ecs::ecs_new_w_table(world, tables[depth].get())));
                    let parent = Shared(parent.map_or(ptr::null_mut(), |parent| own[parent].get()));
                    field::<Transform>(&record, LOCAL).write(transform);
                    field::<Affine3A>(&record, MATRIX).write(Affine3A::IDENTITY);
                    field::<bool>(&record, DIRTY).write(true);
                    field::<Node>(&record, NODE).write(Node { parent, index, scene, is_outside: false });
                    own.push(record);
                    depths.push(depth);
                }
                records.push(own);
            }
            Self { world: Shared(world), components, tables, records, lands }
        }
    }

    /// # Safety
    /// `column` must hold `T`, and nothing else may refer to it.
    unsafe fn column<'a, T>(&self, table: &Shared<ecs::ecs_table_t>, column: i32) -> &'a mut [T] {
        // SAFETY: the caller's. No table is empty.
        unsafe {
            let first = ecs::ecs_table_get_id(self.world.get(), table.get(), self.components[column as usize], 0);
            slice::from_raw_parts_mut(first.cast(), ecs::ecs_table_count(table.get()) as usize)
        }
    }

    /// Gives the number of verdicts that changed.
    fn update_level(&self, table: &Shared<ecs::ecs_table_t>, out: &Shared<Affine3A>) -> usize {
        // SAFETY: the types are the columns'. Parents are in the level before, which no thread writes now.
        unsafe {
            let rows = (
                self.column::<Transform>(table, LOCAL),
                self.column::<Affine3A>(table, MATRIX),
                self.column::<bool>(table, DIRTY),
                self.column::<Node>(table, NODE),
            );
            let update = |(local, matrix, is_dirty, node): (&mut Transform, &mut Affine3A, &mut bool, &mut Node)| {
                let parent = Some(&node.parent).filter(|parent| !parent.get().is_null());
                if !*is_dirty && !parent.is_some_and(|parent| *field::<bool>(parent, DIRTY)) {
                    return 0;
                }
                let own = Affine3A::from_scale_rotation_translation(local.scale, local.rotation, local.position);
                (*matrix, *is_dirty) = (parent.map_or(own, |parent| *field::<Affine3A>(parent, MATRIX) * own), true);
                out.get().add(node.index as usize).write(*matrix);
                let flips = node.is_outside == self.lands[usize::from(node.scene)].contains(&cube_bounds(matrix));
                node.is_outside ^= flips;
                usize::from(flips)
            };
            rows.into_par_iter().with_min_len(MIN_ROWS).map(update).sum()
        }
    }
}

impl Peer for Flecs {
    fn run_frame(&mut self, batches: &[Vec<u8>], moves: &Moves, out: &mut [Affine3A]) -> usize {
        assert!(batches.is_empty(), "this peer cannot change its hierarchy");
        assert_eq!(out.len(), self.records.iter().map(Vec::len).sum::<usize>());
        self.records.par_iter().enumerate().for_each(|(scene, records)| {
            for (entity, transform) in moves.writes(scene).iter() {
                let record = &records[index_of(entity).unwrap()];
                // SAFETY: each scene belongs to one task.
                unsafe { (*field(record, LOCAL), *field(record, DIRTY)) = (*transform, true) };
            }
        });
        let out = Shared(out.as_mut_ptr());
        let events = self.tables.iter().map(|table| self.update_level(table, &out)).sum();
        // SAFETY: no other thread is running.
        self.tables.iter().for_each(|table| unsafe { self.column(table, DIRTY) }.fill(false));
        events
    }

    fn outside(&self) -> Vec<bool> {
        // SAFETY: no other thread is running.
        self.records.iter().flatten().map(|record| unsafe { (*field::<Node>(record, NODE)).is_outside }).collect()
    }
}

fn main() -> Result<(), Failure> {
    let job = Job::parse(&Vec::from_iter(std::env::args().skip(1)))?;
    let mut flecs = Flecs::new(&job.districts);
    let pool = ThreadPoolBuilder::new().num_threads(THREADS).build()?;
    println!("{}", pool.install(|| job.measure(&mut flecs))?);
    Ok(())
}
