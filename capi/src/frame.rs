//! The step, alone or with every scene's input and output.

use engine::scene::{Changes, Prefetcher};
use engine::world::SceneClient;
use engine::{Scene, SceneId, World};

use crate::arrays::{matrix_buffer, write_all_matrices, write_moved_matrices};
use crate::changes::{MetesChange, write_changes};
use crate::entities::set_transforms;
use crate::error::{Error, METES_ERROR_ARGUMENT, METES_ERROR_IN_SCENE, METES_OK, MetesStatus, Result, call};
use crate::handles::{MetesEntity, MetesScene, MetesWorld, Table};
use crate::math::{MetesMatrix, MetesTransform, duration, flag};
use crate::pointers::{Buffer, check, slice, slice_mut};
use crate::state::{SceneState, change_world};

/// One scene's input and output for `metes_world_step_scenes`. Leave what you do not need null and 0.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct MetesSceneFrame {
    /// The scene.
    pub scene: MetesScene,
    /// CRDT messages to apply, as by `metes_scene_apply`.
    pub crdt: *const u8,
    /// Entities to move after that, as by `metes_scene_set_transforms`.
    pub entities: *const MetesEntity,
    /// One for each of `entities`.
    pub transforms: *const MetesTransform,
    /// Gets the messages for the scene's code, as from `metes_scene_collect`.
    pub replies: *mut u8,
    /// Gets the matrices, as from `metes_scene_matrices`.
    pub matrices: *mut MetesMatrix,
    /// Gets the entities that changed, as from `metes_scene_changes`.
    pub changes: *mut MetesChange,
    /// The length of `crdt`.
    pub crdt_length: u32,
    /// The length of `entities` and of `transforms`.
    pub transform_count: u32,
    /// The length of `replies`.
    pub reply_capacity: u32,
    /// The length of `matrices`.
    pub matrix_capacity: u32,
    /// The length of `changes`.
    pub change_capacity: u32,
    /// Set it to 1 if `matrices` still holds what the last step wrote there. Only those that moved are then copied.
    pub keeps_matrices: u32,
    /// Is set to how many bytes of replies there are. If they do not fit, they are kept for the next step or collect.
    pub reply_count: u32,
    /// Is set to how many matrices there are. If they do not fit, none is written.
    pub matrix_count: u32,
    /// Is set to how many changes there are. If they do not fit, call `metes_scene_changes` before you change the
    /// scene.
    pub change_count: u32,
    /// Is set to 1 if anything in the scene changed, and otherwise to 0.
    pub has_changed: u32,
    /// Is set to `METES_OK`, or to the scene's first error.
    pub status: MetesStatus,
}

/// What is kept for a scene from one frame to the next.
#[derive(Default)]
pub(crate) struct SceneLink {
    /// They have been collected, and the caller does not have them yet.
    pub replies: Vec<u8>,
    /// The last step in or after which they did not fit.
    pub short_step: u64,
    /// The last step in which the scene had an entry.
    step: u64,
    /// The address and capacity of the array that holds that step's matrices.
    mirror: (usize, u32),
    matrix_count: u32,
}

#[derive(Default)]
pub(crate) struct Frames {
    /// The number of the current step, or between steps of the last.
    pub step: u64,
    /// It is empty between steps.
    clients: Vec<(SceneId, Client)>,
}

/// Its pointers are valid during one call of `metes_world_step_scenes`, and no other client has the same.
struct Client {
    frame: *mut MetesSceneFrame,
    link: *mut SceneLink,
    error: Option<Error>,
    needs_all_matrices: bool,
}

// SAFETY: only the thread that has the client uses its pointers.
unsafe impl Send for Client {}
// SAFETY: shared references to a client only read.
unsafe impl Sync for Client {}

impl Client {
    #[inline]
    fn new(frame: &mut MetesSceneFrame, link: &mut SceneLink, step: u64) -> Result<Self> {
        check(frame.crdt, frame.crdt_length, "crdt")?;
        check(frame.entities, frame.transform_count, "entities")?;
        check(frame.transforms, frame.transform_count, "transforms")?;
        check(frame.replies, frame.reply_capacity, "replies")?;
        check(frame.matrices, frame.matrix_capacity, "matrices")?;
        check(frame.changes, frame.change_capacity, "changes")?;
        if link.step == step {
            return Err(Error::new(METES_ERROR_ARGUMENT, "its scene has an earlier entry"));
        }
        let mirror = (frame.matrices.addr(), frame.matrix_capacity);
        // The address alone proves nothing, since an allocator may give it out again.
        let is_current =
            flag(frame.keeps_matrices, "keeps_matrices")? && (link.step + 1, link.mirror) == (step, mirror);
        let needs_all_matrices = !frame.matrices.is_null() && !is_current;
        (link.step, link.mirror) = (step, mirror);
        frame.matrix_count = if frame.matrices.is_null() { 0 } else { link.matrix_count };
        (frame.reply_count, frame.change_count, frame.has_changed, frame.status) = (0, 0, 0, METES_OK);
        Ok(Self { frame, link, error: None, needs_all_matrices })
    }

    #[inline]
    fn parts<'a>(&mut self) -> (&'a mut MetesSceneFrame, &'a mut SceneLink) {
        // SAFETY: see the struct. Each method calls this once at most while it holds the result.
        unsafe { (&mut *self.frame, &mut *self.link) }
    }

    #[inline]
    fn note(&mut self, result: Result) {
        if let Err(error) = result {
            self.error.get_or_insert(error);
        }
    }

    #[inline]
    fn write_matrices(&mut self, changes: Changes) {
        let (frame, link) = self.parts();
        // SAFETY: the caller's contract.
        let buffer = unsafe { matrix_buffer(frame.matrices, frame.matrix_capacity) };
        let count = &mut frame.matrix_count;
        let written = buffer.and_then(|buffer| match std::mem::take(&mut self.needs_all_matrices) {
            true => write_all_matrices(changes.scene(), buffer, count),
            false => write_moved_matrices(changes, buffer, count),
        });
        link.matrix_count = frame.matrix_count;
        if written.is_err() {
            link.mirror = (0, 0);
        }
        self.note(written);
    }

    /// Appends to the replies that this step has already handed over. It hands over all of them or none.
    #[inline]
    fn write_replies(&mut self) -> Result {
        let (frame, link) = self.parts();
        let copied = frame.reply_count as usize;
        // SAFETY: the caller's contract.
        let buffer = unsafe { Buffer::new(frame.replies, frame.reply_capacity, &mut frame.reply_count, "replies")? };
        buffer.reserve(link.replies.len())?[copied..].write_copy_of_slice(&link.replies[copied..]);
        Ok(())
    }

    /// Does what [`SceneClient::read`] could not, since that is not called for a scene with no changes, and some scenes
    /// collect after it.
    #[inline]
    fn finish(&mut self, world: &World, id: SceneId) {
        if self.needs_all_matrices {
            self.write_matrices(world.changes(id).expect("each scene in the table is loaded"));
        }
        let (frame, link) = self.parts();
        if !link.replies.is_empty() && !frame.replies.is_null() {
            let written = self.write_replies();
            let link = self.parts().1;
            match written {
                Ok(()) => link.replies.clear(),
                Err(_) => link.short_step = link.step,
            }
            self.note(written);
        }
    }
}

impl SceneClient for Client {
    #[inline]
    fn has_writes(&self) -> bool {
        // SAFETY: see the struct.
        let frame = unsafe { &*self.frame };
        frame.crdt_length | frame.transform_count != 0
    }

    #[inline]
    fn prefetch(&self, memory: &mut Prefetcher) {
        // SAFETY: see the struct, and the caller's contract. `Client::new` has checked each pointer.
        unsafe {
            let frame = &*self.frame;
            memory.input(slice(frame.crdt, frame.crdt_length, "crdt").unwrap_or_default());
            memory.input(slice(frame.entities, frame.transform_count, "entities").unwrap_or_default());
            memory.input(slice(frame.transforms, frame.transform_count, "transforms").unwrap_or_default());
            memory.by_entity(slice(frame.matrices, frame.matrix_capacity, "matrices").unwrap_or_default());
        }
    }

    #[inline]
    fn write(&mut self, scene: &mut Scene) {
        let &mut MetesSceneFrame { crdt, crdt_length, entities, transforms, transform_count, .. } = self.parts().0;
        if crdt_length > 0 {
            // SAFETY: the caller's contract.
            self.note(unsafe { slice(crdt, crdt_length, "crdt") }.and_then(|crdt| Ok(scene.apply(crdt)?)));
        }
        if transform_count > 0 {
            // SAFETY: the caller's contract.
            self.note(unsafe { set_transforms(scene, entities, transforms, transform_count) });
        }
    }

    #[inline]
    fn replies(&mut self) -> Option<&mut Vec<u8>> {
        let (frame, link) = self.parts();
        (!frame.replies.is_null()).then_some(&mut link.replies)
    }

    #[inline]
    fn read(&mut self, changes: Changes) {
        let (frame, link) = self.parts();
        frame.has_changed = 1;
        let (wants_matrices, has_replies) =
            (!frame.matrices.is_null(), !frame.replies.is_null() && !link.replies.is_empty());
        if !frame.changes.is_null() {
            // SAFETY: the caller's contract.
            let buffer =
                unsafe { Buffer::new(frame.changes, frame.change_capacity, &mut frame.change_count, "changes") };
            self.note(buffer.and_then(|buffer| write_changes(changes, buffer)));
        }
        if wants_matrices {
            self.write_matrices(changes);
        }
        // They are copied here because they are still in this core's cache. `finish` reports any that do not fit.
        if has_replies {
            drop(self.write_replies());
        }
    }
}

impl Frames {
    fn add_clients(&mut self, frames: &mut [MetesSceneFrame], scenes: &mut Table<SceneState>) -> Result {
        for (index, frame) in frames.iter_mut().enumerate() {
            let client = scenes
                .get_mut(frame.scene)
                .and_then(|scene| Ok((scene.id, Client::new(frame, &mut scene.link, self.step)?)));
            match client {
                Ok(client) => self.clients.push(client),
                Err(error) => {
                    self.clients.clear();
                    // This undoes what the earlier entries noted: that their arrays hold this step's matrices.
                    self.step += 1;
                    return Err(error.in_item("frames", index));
                }
            }
        }
        Ok(())
    }

    /// `first` is the address of the caller's first entry.
    fn finish(&mut self, world: &World, first: usize) -> Result {
        let mut messages = Vec::new();
        for (id, client) in &mut self.clients {
            client.finish(world, *id);
            if let Some(error) = client.error.take() {
                client.parts().0.status = error.status();
                let index = (client.frame.addr() - first) / size_of::<MetesSceneFrame>();
                messages.push(error.in_item("frames", index).message().to_owned());
            }
        }
        self.clients.clear();
        if messages.is_empty() { Ok(()) } else { Err(Error::new(METES_ERROR_IN_SCENE, messages.join("\n"))) }
    }
}

/// Runs one frame, `seconds` after the last. It never waits for a model or a terrain mesh.
#[unsafe(no_mangle)]
pub extern "C" fn metes_world_step(world: MetesWorld, seconds: f64) -> MetesStatus {
    // SAFETY: an empty array may be null.
    unsafe { metes_world_step_scenes(world, seconds, std::ptr::null_mut(), 0) }
}

/// Runs one frame, with each scene's input before it and its output after it, in one parallel task for each scene. This
/// is the fastest way to run a frame. A scene has one entry at most, and one with none is stepped as usual.
///
/// After `METES_ERROR_IN_SCENE` the step has run, and the message has a line for each entry that failed. After any
/// other error but a panic, nothing has changed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn metes_world_step_scenes(
    world: MetesWorld,
    seconds: f64,
    frames: *mut MetesSceneFrame,
    count: u32,
) -> MetesStatus {
    call(|| {
        let (dt, entries) = (duration(seconds, "seconds")?, slice_mut(frames, count, "frames")?);
        change_world(world, |state| {
            state.frames.step += 1;
            state.frames.add_clients(entries, &mut state.scenes)?;
            state.world.step_with(dt, &mut state.frames.clients);
            state.frames.finish(&state.world, frames.addr())
        })
    })
}
