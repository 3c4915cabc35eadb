use std::sync::Arc;

use ash::vk::{AccessFlags2 as Flags, ImageLayout as Layout, PipelineStageFlags2 as Stage};
use ash::{Device, vk};

use super::{Gpu, Owned};
use crate::profile::zone;
use crate::render::error::Result;

/// A way of using memory, for one side of a barrier.
#[derive(Clone, Copy)]
pub enum Access {
    CopyFrom,
    CopyTo,
    Geometry,
    Compute,
    /// Drawing from the retained records, and from what culling them gave.
    Records,
    Sampled,
    Color,
    Depth,
    Host,
    /// The presentation engine's access, which semaphores order against every stage.
    Present,
}

impl Access {
    fn parts(self) -> (Stage, Flags, Layout) {
        match self {
            Self::CopyFrom => (Stage::ALL_TRANSFER, Flags::TRANSFER_READ, Layout::TRANSFER_SRC_OPTIMAL),
            Self::CopyTo => (Stage::ALL_TRANSFER, Flags::TRANSFER_WRITE, Layout::TRANSFER_DST_OPTIMAL),
            Self::Geometry => {
                (Stage::VERTEX_INPUT, Flags::VERTEX_ATTRIBUTE_READ | Flags::INDEX_READ, Layout::UNDEFINED)
            }
            Self::Compute => (Stage::COMPUTE_SHADER, Flags::SHADER_READ | Flags::SHADER_WRITE, Layout::UNDEFINED),
            Self::Records => (
                Stage::DRAW_INDIRECT | Stage::VERTEX_INPUT | Stage::VERTEX_SHADER | Stage::FRAGMENT_SHADER,
                Flags::INDIRECT_COMMAND_READ | Flags::VERTEX_ATTRIBUTE_READ | Flags::SHADER_READ,
                Layout::UNDEFINED,
            ),
            Self::Sampled => (Stage::FRAGMENT_SHADER, Flags::SHADER_READ, Layout::SHADER_READ_ONLY_OPTIMAL),
            Self::Color => (
                Stage::COLOR_ATTACHMENT_OUTPUT,
                Flags::COLOR_ATTACHMENT_READ | Flags::COLOR_ATTACHMENT_WRITE,
                Layout::COLOR_ATTACHMENT_OPTIMAL,
            ),
            Self::Depth => (
                Stage::EARLY_FRAGMENT_TESTS | Stage::LATE_FRAGMENT_TESTS,
                Flags::DEPTH_STENCIL_ATTACHMENT_READ | Flags::DEPTH_STENCIL_ATTACHMENT_WRITE,
                Layout::DEPTH_STENCIL_ATTACHMENT_OPTIMAL,
            ),
            Self::Host => (Stage::HOST, Flags::HOST_READ, Layout::UNDEFINED),
            Self::Present => (Stage::ALL_COMMANDS, Flags::NONE, Layout::PRESENT_SRC_KHR),
        }
    }
}

/// A command buffer, and the fence of its last submission.
pub struct Commands {
    pub buffer: vk::CommandBuffer,
    pool: Owned<vk::CommandPool>,
    fence: Owned<vk::Fence>,
    is_pending: bool,
}

impl Commands {
    pub fn new(gpu: &Arc<Gpu>) -> Result<Self> {
        let pool = vk::CommandPoolCreateInfo::default().flags(vk::CommandPoolCreateFlags::TRANSIENT);
        // SAFETY: the family is one that the device was made with, and the buffer goes with its pool.
        unsafe {
            let pool = gpu.device.create_command_pool(&pool.queue_family_index(gpu.choice.families[0]), None)?;
            let pool = gpu.own(pool, Device::destroy_command_pool);
            let buffers = vk::CommandBufferAllocateInfo::default().command_pool(*pool).command_buffer_count(1);
            let fence = gpu.own(gpu.device.create_fence(&Default::default(), None)?, Device::destroy_fence);
            Ok(Self { buffer: gpu.device.allocate_command_buffers(&buffers)?[0], pool, fence, is_pending: false })
        }
    }

    pub fn device(&self) -> &Device {
        &self.pool.gpu.device
    }

    /// Waits for the last submission, and so for all that came before it on the queue.
    pub fn wait(&mut self) -> Result<()> {
        if self.is_pending {
            zone!("waiting for the GPU");
            // SAFETY: the fence has been submitted, and is reset only once it is signalled.
            unsafe {
                self.device().wait_for_fences(&[*self.fence], true, u64::MAX)?;
                self.device().reset_fences(&[*self.fence])?;
            }
            self.is_pending = false;
        }
        Ok(())
    }

    /// Waits for the last submission, and starts a new recording.
    pub fn begin(&mut self) -> Result<()> {
        self.wait()?;
        let once = vk::CommandBufferBeginInfo::default().flags(vk::CommandBufferUsageFlags::ONE_TIME_SUBMIT);
        // SAFETY: the buffer is not in flight.
        unsafe {
            self.device().reset_command_pool(*self.pool, Default::default())?;
            Ok(self.device().begin_command_buffer(self.buffer, &once)?)
        }
    }

    /// With `semaphores`, transfers wait for the first, and the second is signalled at the end.
    pub fn submit(&mut self, semaphores: Option<[vk::Semaphore; 2]>) -> Result<()> {
        zone!("submitting");
        let [wait, signal] =
            semaphores.unwrap_or_default().map(|semaphore| vk::SemaphoreSubmitInfo::default().semaphore(semaphore));
        let (wait, signal) = ([wait.stage_mask(Stage::ALL_TRANSFER)], [signal.stage_mask(Stage::ALL_COMMANDS)]);
        let buffers = [vk::CommandBufferSubmitInfo::default().command_buffer(self.buffer)];
        let mut info = vk::SubmitInfo2::default().command_buffer_infos(&buffers);
        if semaphores.is_some() {
            info = info.wait_semaphore_infos(&wait).signal_semaphore_infos(&signal);
        }
        // SAFETY: the buffer is recording, the fence is unsignalled, and only one submitter uses the queue.
        unsafe {
            self.device().end_command_buffer(self.buffer)?;
            self.device().queue_submit2(self.pool.gpu.graphics, &[info], *self.fence)?;
        }
        self.is_pending = true;
        Ok(())
    }

    /// Begins to draw over the whole of these attachments, which are of this size and in the layouts that they name.
    pub fn begin_rendering(
        &self,
        [width, height]: [u32; 2],
        colors: &[vk::RenderingAttachmentInfo],
        depth: &vk::RenderingAttachmentInfo,
    ) {
        let area = vk::Rect2D::from(vk::Extent2D { width, height });
        let info = vk::RenderingInfo::default().render_area(area).layer_count(1);
        let viewport = vk::Viewport::default().width(width as f32).height(height as f32).max_depth(1.0);
        // SAFETY: the buffer is recording, outside any rendering, and the caller vouches for the attachments.
        unsafe {
            self.device().cmd_begin_rendering(self.buffer, &info.color_attachments(colors).depth_attachment(depth));
            self.device().cmd_set_viewport(self.buffer, 0, &[viewport]);
            self.device().cmd_set_scissor(self.buffer, 0, &[area]);
        }
    }

    pub fn end_rendering(&self) {
        // SAFETY: callers pair this with `begin_rendering`.
        unsafe { self.device().cmd_end_rendering(self.buffer) }
    }

    /// Records a memory barrier for all buffers.
    pub fn barrier(&self, from: Access, to: &[Access]) {
        let mut barrier = vk::MemoryBarrier2::default().src_stage_mask(from.parts().0).src_access_mask(from.parts().1);
        for (stage, flags, _) in to.iter().map(|access| access.parts()) {
            barrier.dst_stage_mask |= stage;
            barrier.dst_access_mask |= flags;
        }
        // SAFETY: the buffer is recording, outside any rendering.
        unsafe {
            self.device().cmd_pipeline_barrier2(self.buffer, &vk::DependencyInfo::default().memory_barriers(&[barrier]))
        }
    }

    /// Records an image's layout transition. Unless `keep` is set, its contents may be discarded.
    pub fn transition(&self, image: vk::Image, range: vk::ImageSubresourceRange, from: Access, to: Access, keep: bool) {
        let ((from_stage, from_flags, from_layout), (to_stage, to_flags, to_layout)) = (from.parts(), to.parts());
        let barrier = vk::ImageMemoryBarrier2::default()
            .src_stage_mask(from_stage)
            .src_access_mask(from_flags)
            .dst_stage_mask(to_stage)
            .dst_access_mask(to_flags)
            .old_layout(if keep { from_layout } else { Layout::UNDEFINED })
            .new_layout(to_layout)
            .src_queue_family_index(vk::QUEUE_FAMILY_IGNORED)
            .dst_queue_family_index(vk::QUEUE_FAMILY_IGNORED)
            .image(image)
            .subresource_range(range);
        // SAFETY: the buffer is recording, outside any rendering, and the image outlives the submission.
        unsafe {
            self.device()
                .cmd_pipeline_barrier2(self.buffer, &vk::DependencyInfo::default().image_memory_barriers(&[barrier]))
        }
    }
}
