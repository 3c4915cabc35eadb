//! Takes a draw list to the GPU: uploads, then a few multi-draw calls, with two frames in flight.
#![expect(unsafe_code, reason = "Vulkan; see each block")]

mod culling;
mod draws;
mod frame;
#[cfg(feature = "tracy")]
mod gpu_zones;
mod pool;
mod resources;
mod settings;
mod shadow_maps;
mod target;
mod terrain_casters;
mod textures;
mod uniforms;

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Instant;

use ash::vk;
use raw_window_handle::{HasDisplayHandle, HasWindowHandle};

use self::draws::Draws;
use self::frame::Frame;
use self::resources::Resources;
pub use self::settings::{FrameStats, Picture, RenderSettings};
use self::shadow_maps::ShadowMaps;
use self::target::Target;
use self::uniforms::Uniforms;
use super::error::Result;
pub use super::gpu::ValidationLog;
use super::gpu::{Gpu, Pipelines, Swapchain, Vulkan, Window};
use super::shaders::Shaders;
use super::{DrawList, RenderError};
use crate::profile::{plot, zone};

/// The distance of the camera's near plane, in metres.
const NEAR: f32 = 0.05;

/// Draws [`DrawList`]s, into a window or into pictures.
///
/// After a lost device or exhausted memory every call gives that error again.
pub struct Submitter {
    frames: [Frame; 2],
    #[cfg(feature = "tracy")]
    gpu_zones: gpu_zones::GpuZones,
    resources: Resources,
    draws: Draws,
    target: Option<Target>,
    shadow_maps: Option<ShadowMaps>,
    swapchain: Option<Swapchain>,
    pipelines: Pipelines,
    gpu: Arc<Gpu>,
    samples: vk::SampleCountFlags,
    upload_budget: usize,
    shows_sea: bool,
    stats: FrameStats,
    failure: Option<RenderError>,
}

impl Submitter {
    /// Starts Vulkan with no window, on the best device that there is.
    pub fn new(settings: &RenderSettings) -> Result<Self> {
        Self::start(settings, None)
    }

    /// Starts Vulkan for a window, such as winit's.
    pub fn with_window(
        settings: &RenderSettings,
        window: Arc<impl HasDisplayHandle + HasWindowHandle + Send + Sync + 'static>,
    ) -> Result<Self> {
        Self::start(settings, Some(window))
    }

    fn start(settings: &RenderSettings, window: Option<Arc<dyn Window>>) -> Result<Self> {
        let shaders = Shaders::new(settings.terrain_shader.as_deref())?;
        let vulkan = Vulkan::new(window, settings.validation.clone())?;
        let gpu = Gpu::new(vulkan, settings.device.as_deref(), settings.memory_limit)?;
        // Every device has both.
        let samples = if settings.antialias { vk::SampleCountFlags::TYPE_4 } else { vk::SampleCountFlags::TYPE_1 };
        let pipelines = Pipelines::new(&gpu, &shaders, samples)?;
        Ok(Self {
            frames: [Frame::new(&gpu, &pipelines)?, Frame::new(&gpu, &pipelines)?],
            #[cfg(feature = "tracy")]
            gpu_zones: gpu_zones::GpuZones::new(&gpu)?,
            resources: Resources::new(&gpu)?,
            draws: Draws::new(&gpu, &shaders.cull, settings.multi_draw)?,
            target: None,
            shadow_maps: None,
            swapchain: None,
            pipelines,
            gpu,
            samples,
            upload_budget: settings.upload_budget,
            shows_sea: shaders.shows_sea,
            stats: FrameStats::default(),
            failure: None,
        })
    }

    /// The device's name.
    pub fn device(&self) -> String {
        self.gpu.choice.properties.device_name_as_c_str().unwrap_or_default().to_string_lossy().into_owned()
    }

    /// Statistics of the last frame.
    pub fn stats(&self) -> FrameStats {
        self.stats
    }

    /// Refuses a size that this device cannot draw.
    pub fn check_size(&self, size: [u32; 2]) -> Result<()> {
        Target::check_size(&self.gpu, size)
    }

    /// Draws a frame of `size` pixels, and shows it if there is a window. It waits only for the frame before last,
    /// and for the last frame's changes to entities to be copied.
    ///
    /// A window with no area, as when it is minimised, gets the list's uploads and no picture.
    pub fn submit(&mut self, list: &mut DrawList, size: [u32; 2]) -> Result<()> {
        let has_window = self.gpu.vulkan.surface != vk::SurfaceKHR::null();
        let is_hidden = has_window && size.contains(&0);
        let size = if is_hidden { [1, 1] } else { size };
        self.guarded(list, size, |this, list| {
            let budget = this.upload_budget;
            if !has_window || is_hidden {
                // A hidden window draws no shadows, and so keeps its maps for when it is shown again.
                let unseen = is_hidden.then(|| std::mem::take(&mut list.cascades));
                let recorded = this.record(list, size, budget);
                if let Some(cascades) = unseen {
                    list.cascades = cascades;
                }
                return recorded.and_then(|()| this.frames[0].commands.submit(None));
            }
            if this.swapchain.as_ref().is_none_or(|swapchain| swapchain.is_stale || swapchain.size_asked != size) {
                this.gpu.wait_until_idle()?;
                this.swapchain = None;
                this.swapchain = Swapchain::new(&this.gpu, size)?;
            }
            this.record(list, size, budget)?;
            this.present()
        })
    }

    /// Draws a frame after finishing every upload, whatever the budget, and waits for its pixels.
    pub fn picture(&mut self, list: &mut DrawList, size: [u32; 2]) -> Result<Picture> {
        self.guarded(list, size, |this, list| {
            this.record(list, size, usize::MAX)?;
            let picture =
                this.target.as_ref().expect("recording makes the target").read(&mut this.frames[0].commands)?;
            this.draws.culling.read_count();
            this.stats.instances = this.draws.instances_drawn();
            Ok(picture)
        })
    }

    /// Validates the input before anything changes. Any later failure leaves a frame half recorded, so it is permanent.
    fn guarded<T>(
        &mut self,
        list: &mut DrawList,
        size: [u32; 2],
        work: impl FnOnce(&mut Self, &mut DrawList) -> Result<T>,
    ) -> Result<T> {
        self.failure.clone().map_or(Ok(()), Err)?;
        self.check_size(size)?;
        draws::check(&self.gpu, list)?;
        work(self, list).inspect_err(|error| self.failure = Some(error.clone()))
    }

    /// Records into the first of the frames, and leaves the target ready to be copied from.
    fn record(&mut self, list: &mut DrawList, size: [u32; 2], budget: usize) -> Result<()> {
        if self.target.as_ref().is_some_and(|target| target.size != size) {
            self.gpu.wait_until_idle()?;
            self.target = None;
        }
        self.fit_shadow_maps(list, size)?;
        let shadow_maps = self.shadow_maps.as_ref().expect("they have just been fitted");
        let target = self.target.take().map_or_else(|| Target::new(&self.gpu, size, self.samples), Ok)?;
        let target = self.target.insert(target);
        self.frames.rotate_left(1);
        let frame = &mut self.frames[0];
        frame.commands.begin()?;

        zone!("recording");
        #[cfg(feature = "tracy")]
        self.gpu_zones.begin_frame(&frame.commands)?;
        let started = Instant::now();
        let bytes_uploaded = self.resources.update(frame, &self.pipelines, &mut list.changes, budget)?;
        plot!("bytes uploaded", bytes_uploaded);
        #[cfg(feature = "tracy")]
        self.gpu_zones.end_zone(&frame.commands);
        self.resources.pair_textures(&self.pipelines, list.styles())?;
        let bytes_uploaded = bytes_uploaded + self.draws.prepare(list, &self.resources, frame)?;
        let uniforms = Uniforms::new(list, list.sea.filter(|_| self.shows_sea), size[1], shadow_maps.side);
        let inputs = frame.write_inputs(list, &self.draws, uniforms)?;
        frame.terrain_casters.prepare(&self.gpu, list, &self.resources)?;
        let (pipelines, geometry) = (&self.pipelines, self.resources.geometry());
        let shadow_draw_calls = shadow_maps.record(&frame.commands, &list.cascades, |index, cascade| {
            pipelines.begin_view(&frame.commands, frame.set, geometry, cascade.projection());
            let mut calls = frame.terrain_casters.record(index, &frame.commands, &self.draws, pipelines, geometry);
            if cascade.smallest_caster().is_finite() {
                calls += self.draws.record_casters(index, frame, &inputs, pipelines, &pipelines.mesh_casters, geometry);
            }
            calls
        });
        target.begin(&frame.commands);
        pipelines.begin_view(&frame.commands, frame.set, geometry, list.camera.view_projection(NEAR));
        let draw_calls = self.draws.record(frame, &inputs, &self.pipelines, self.resources.geometry());
        target.end(&frame.commands);
        #[cfg(feature = "tracy")]
        self.gpu_zones.end_zone(&frame.commands);
        self.stats = FrameStats {
            draw_calls: draw_calls.total,
            terrain_draw_calls: draw_calls.terrain,
            shadow_draw_calls,
            patches: self.draws.patches_drawn(),
            instances: self.draws.instances_drawn(),
            bytes_uploaded,
            uploads_waiting: self.resources.uploads_waiting(),
            memory: self.gpu.bytes_held.load(Ordering::Relaxed),
            recording: started.elapsed(),
        };
        self.draws.culling.submit_uploads()
    }

    /// Until a list has cascades, the maps are of one texel, since the shaders' binding cannot be empty.
    fn fit_shadow_maps(&mut self, list: &DrawList, [_, height]: [u32; 2]) -> Result<()> {
        let held = self.shadow_maps.as_ref().map(|maps| maps.side);
        let side = if list.cascades.is_empty() { held.unwrap_or(1) } else { ShadowMaps::side_for(height) };
        if held != Some(side) {
            self.gpu.wait_until_idle()?;
            self.shadow_maps = None;
            self.shadow_maps = Some(ShadowMaps::new(&self.gpu, side, self.frames.each_ref().map(|frame| frame.set))?);
        }
        Ok(())
    }

    fn present(&mut self) -> Result<()> {
        zone!("presenting");
        let frame = &mut self.frames[0];
        let acquired =
            self.swapchain.as_mut().map(|swapchain| swapchain.acquire(*frame.image_ready)).transpose()?.flatten();
        let (Some(index), Some(swapchain), Some(target)) = (acquired, &mut self.swapchain, &self.target) else {
            return frame.commands.submit(None);
        };
        let (image, drawn) = &swapchain.images[index];
        target.copy_to_window(&frame.commands, *image, swapchain.extent);
        frame.commands.submit(Some([*frame.image_ready, **drawn]))?;
        swapchain.present(index)
    }
}

impl Drop for Submitter {
    fn drop(&mut self) {
        // Waiting fails only if the device is lost, and then nothing is in use either.
        let _ = self.gpu.wait_until_idle();
        // A failure may have left timestamps recorded and never submitted.
        #[cfg(feature = "tracy")]
        if self.failure.is_none() {
            self.gpu_zones.finish();
        }
    }
}
