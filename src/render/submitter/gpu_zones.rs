//! Times the GPU's work for Tracy, by timestamp queries.
//!
//! A viewer may come or go while a frame is in flight, and it cannot survive the time of a zone that it never saw
//! begin. So nothing is sent as a frame is recorded. Each zone goes whole, with its times, once its fence has passed.

use std::sync::Arc;

use ash::{Device, vk};
use tracy_client::{Client, GpuContext, GpuContextType, span_location};

use crate::render::error::Result;
use crate::render::gpu::{Commands, Gpu, Owned};

/// A frame's start, the end of its uploads, and the end of its drawing.
const STAMPS_IN_FRAME: usize = 3;

pub(super) struct GpuZones {
    /// `None` if the queue has no timestamps, or Tracy has no more contexts.
    context: Option<GpuContext>,
    clock: Clock,
    /// These are swapped with the submitter's frames, so the first is the newer.
    frames: [Stamps<STAMPS_IN_FRAME>; 2],
    had_viewer: bool,
}

impl GpuZones {
    pub fn new(gpu: &Arc<Gpu>) -> Result<Self> {
        // SAFETY: it only asks about a device of this instance.
        let families = unsafe { gpu.vulkan.instance.get_physical_device_queue_family_properties(gpu.choice.physical) };
        let mut clock = Clock { commands: Commands::new(gpu)?, stamp: Stamps::new(gpu)? };
        let has_timestamps = families[gpu.choice.families[0] as usize].timestamp_valid_bits > 0;
        let context = if has_timestamps { clock.now()? } else { None }.and_then(|now| {
            let period = gpu.limits().timestamp_period;
            Client::start().new_gpu_context(Some("metes-gpu"), GpuContextType::Vulkan, now, period).ok()
        });
        Ok(Self { context, clock, frames: [Stamps::new(gpu)?, Stamps::new(gpu)?], had_viewer: false })
    }

    /// Sends the zones of the frame before last, whose `commands` have just begun again, and starts the new frame's.
    pub fn begin_frame(&mut self, commands: &Commands) -> Result<()> {
        let Some(context) = &self.context else { return Ok(()) };
        self.frames.rotate_left(1);
        send(context, &mut self.frames[0]);
        let has_viewer = Client::is_connected();
        // The clocks have drifted since the start, and the GPU's may have wrapped. This costs each viewer one stall.
        if has_viewer && !self.had_viewer {
            self.clock.now()?.into_iter().for_each(|now| context.sync_gpu_time(now));
        }
        self.had_viewer = has_viewer;
        if has_viewer {
            self.frames[0].start(commands);
        }
        Ok(())
    }

    /// The first call ends the zone of the uploads, and the second ends that of the drawing.
    pub fn end_zone(&mut self, commands: &Commands) {
        if self.frames[0].written > 0 {
            self.frames[0].write(commands);
        }
    }

    /// Sends the zones of the last two frames, which must have been submitted and waited for.
    pub fn finish(&mut self) {
        if let Some(context) = &self.context {
            self.frames.iter_mut().rev().for_each(|stamps| send(context, stamps));
        }
    }
}

fn send(context: &GpuContext, stamps: &mut Stamps<STAMPS_IN_FRAME>) {
    let Some([start, uploaded, drawn]) = stamps.take().filter(|_| Client::is_connected()) else { return };
    for (zone, from, to) in
        [(span_location!("GPU: uploads"), start, uploaded), (span_location!("GPU: drawing"), uploaded, drawn)]
    {
        // An id is free again once its time is sent.
        context.begin_span(zone, 0);
        context.end_span(1);
        context.upload_gpu_timestamp(0, from);
        context.upload_gpu_timestamp(1, to);
    }
}

struct Clock {
    commands: Commands,
    stamp: Stamps<1>,
}

impl Clock {
    /// Reads the GPU's clock. It waits for the queue to drain, so the result matches the moment that it returns.
    fn now(&mut self) -> Result<Option<i64>> {
        self.commands.begin()?;
        self.stamp.start(&self.commands);
        self.commands.submit(None)?;
        self.commands.wait()?;
        Ok(self.stamp.take().map(|[now]| now))
    }
}

/// The timestamps of one submission, for a queue that has them.
struct Stamps<const N: usize> {
    pool: Owned<vk::QueryPool>,
    written: usize,
}

impl<const N: usize> Stamps<N> {
    fn new(gpu: &Arc<Gpu>) -> Result<Self> {
        let info = vk::QueryPoolCreateInfo::default().query_type(vk::QueryType::TIMESTAMP).query_count(N as u32);
        // SAFETY: a pool of timestamps needs no feature.
        let pool = unsafe { gpu.device.create_query_pool(&info, None) }?;
        Ok(Self { pool: gpu.own(pool, Device::destroy_query_pool), written: 0 })
    }

    /// Resets the queries, and writes the first timestamp.
    fn start(&mut self, commands: &Commands) {
        // SAFETY: the commands are recording, outside any rendering, and the pool's last use has been waited for.
        unsafe { commands.device().cmd_reset_query_pool(commands.buffer, *self.pool, 0, N as u32) };
        self.write(commands);
    }

    /// The timestamp is taken when all earlier commands have finished, so zones never overlap.
    fn write(&mut self, commands: &Commands) {
        assert!(self.written < N, "the pool is full");
        let stage = vk::PipelineStageFlags2::ALL_COMMANDS;
        // SAFETY: the commands are recording, and the query is in the pool and unwritten since `start` reset it.
        unsafe { commands.device().cmd_write_timestamp2(commands.buffer, stage, *self.pool, self.written as u32) };
        self.written += 1;
    }

    /// The times, if all were written. It does not wait, so their submission must have been waited for.
    fn take(&mut self) -> Option<[i64; N]> {
        if std::mem::take(&mut self.written) < N {
            return None;
        }
        let (device, mut ticks) = (&self.pool.gpu.device, [0; N]);
        // SAFETY: the GPU has reset and written each of the queries, and each has 64 bits to go to.
        let read = unsafe { device.get_query_pool_results(*self.pool, 0, &mut ticks, vk::QueryResultFlags::TYPE_64) };
        read.ok().map(|()| ticks)
    }
}
