use std::ffi::{CStr, c_char, c_void};
use std::sync::{Arc, Mutex};

use ash::ext::debug_utils;
use ash::khr::portability_enumeration;
use ash::prelude::VkResult;
use ash::{Entry, Instance, khr, vk};
use raw_window_handle::{HandleError, HasDisplayHandle, HasWindowHandle};

use super::loader;
use crate::jobs::lock;
use crate::render::RenderError;
use crate::render::error::Result;

const VALIDATION_LAYER: &CStr = c"VK_LAYER_KHRONOS_validation";

pub trait Window: HasDisplayHandle + HasWindowHandle + Send + Sync {}

impl<T: HasDisplayHandle + HasWindowHandle + Send + Sync> Window for T {}

/// The warnings and errors of Vulkan's validation layers. Clones share them, so one can outlive its submitter.
#[derive(Clone, Debug, Default)]
pub struct ValidationLog(Arc<Mutex<Vec<String>>>);

impl ValidationLog {
    /// The messages since the last call.
    pub fn take(&self) -> Vec<String> {
        std::mem::take(&mut lock(&self.0))
    }
}

/// The library, an instance, and the surface of a window if there is one.
pub struct Vulkan {
    pub instance: Instance,
    pub surfaces: khr::surface::Instance,
    /// This is null if there is no window.
    pub surface: vk::SurfaceKHR,
    messenger: vk::DebugUtilsMessengerEXT,
    entry: Entry,
    // These two are kept for the messenger and the surface, which point at them.
    _log: Option<ValidationLog>,
    _window: Option<Arc<dyn Window>>,
}

impl From<HandleError> for RenderError {
    fn from(error: HandleError) -> Self {
        Self::Vulkan(format!("the window cannot be drawn in: {error}"))
    }
}

pub(super) fn has_extension(offered: &[vk::ExtensionProperties], name: &CStr) -> bool {
    offered.iter().any(|extension| extension.extension_name_as_c_str() == Ok(name))
}

/// Starts the first library that has a device of Vulkan 1.3, or else the last: a loader may be installed without its
/// driver, or an old SDK beside a new one.
fn start_first(extensions: &[*const c_char], validates: bool) -> Result<(Entry, Instance)> {
    let mut failure = RenderError::NoDriver("there is no Vulkan library".to_owned());
    // SAFETY: the system's Vulkan libraries are trusted, and each entry outlives all that is made from it.
    let load = |path| unsafe { Entry::load_from(path) }.ok();
    let mut entries = loader::libraries().into_iter().filter_map(load).peekable();
    while let Some(entry) = entries.next() {
        failure = match start(&entry, extensions.to_vec(), validates) {
            Ok(instance) if has_modern_device(&instance) || entries.peek().is_none() => return Ok((entry, instance)),
            Ok(instance) => {
                // SAFETY: nothing has been made from it.
                unsafe { instance.destroy_instance(None) };
                RenderError::NoDriver("no device has one".to_owned())
            }
            Err(vk::Result::ERROR_LAYER_NOT_PRESENT) => RenderError::NoValidation,
            Err(error) => RenderError::NoDriver(format!("none could be started ({error:?})")),
        };
    }
    Err(failure)
}

fn has_modern_device(instance: &Instance) -> bool {
    // SAFETY: these only ask about the instance's own devices.
    unsafe {
        let mut devices = instance.enumerate_physical_devices().into_iter().flatten();
        devices.any(|device| instance.get_physical_device_properties(device).api_version >= vk::API_VERSION_1_3)
    }
}

fn start(entry: &Entry, mut extensions: Vec<*const c_char>, validates: bool) -> VkResult<Instance> {
    let application = vk::ApplicationInfo::default().engine_name(c"Metes").api_version(vk::API_VERSION_1_3);
    let mut info = vk::InstanceCreateInfo::default().application_info(&application);
    // SAFETY: this only asks. A loader hides drivers such as MoltenVK from a program that does not ask for them.
    if has_extension(&unsafe { entry.enumerate_instance_extension_properties(None) }?, portability_enumeration::NAME) {
        extensions.push(portability_enumeration::NAME.as_ptr());
        info = info.flags(vk::InstanceCreateFlags::ENUMERATE_PORTABILITY_KHR);
    }
    let (layers, checks) = ([VALIDATION_LAYER.as_ptr()], [vk::ValidationFeatureEnableEXT::SYNCHRONIZATION_VALIDATION]);
    let mut features = vk::ValidationFeaturesEXT::default().enabled_validation_features(&checks);
    if validates {
        extensions.extend([debug_utils::NAME.as_ptr(), ash::ext::validation_features::NAME.as_ptr()]);
        info = info.enabled_layer_names(&layers).push_next(&mut features);
    }
    // SAFETY: all that `info` points at outlives the call.
    unsafe { entry.create_instance(&info.enabled_extension_names(&extensions), None) }
}

impl Vulkan {
    pub fn new(window: Option<Arc<dyn Window>>, log: Option<ValidationLog>) -> Result<Self> {
        let extensions = match &window {
            Some(window) => ash_window::enumerate_required_extensions(window.display_handle()?.as_raw())?,
            None => &[],
        };
        let (entry, instance) = start_first(extensions, log.is_some())?;
        let surfaces = khr::surface::Instance::new(&entry, &instance);
        let (surface, messenger) = Default::default();
        let mut vulkan =
            Self { instance, surfaces, surface, messenger, entry, _log: log.clone(), _window: window.clone() };
        if let Some(log) = &log {
            vulkan.listen(log)?;
        }
        if let Some(window) = window {
            let (display, window) = (window.display_handle()?.as_raw(), window.window_handle()?.as_raw());
            // SAFETY: `vulkan` keeps the window alive until it has destroyed the surface.
            vulkan.surface =
                unsafe { ash_window::create_surface(&vulkan.entry, &vulkan.instance, display, window, None) }?;
        }
        Ok(vulkan)
    }

    fn listen(&mut self, log: &ValidationLog) -> Result<()> {
        use vk::{DebugUtilsMessageSeverityFlagsEXT as Severity, DebugUtilsMessageTypeFlagsEXT as Kind};
        let info = vk::DebugUtilsMessengerCreateInfoEXT::default()
            .message_severity(Severity::WARNING | Severity::ERROR)
            .message_type(Kind::VALIDATION | Kind::PERFORMANCE)
            .pfn_user_callback(Some(note_message))
            .user_data(Arc::as_ptr(&log.0).cast_mut().cast());
        let utilities = debug_utils::Instance::new(&self.entry, &self.instance);
        // SAFETY: the extension is enabled, and `self` keeps the log alive until it has destroyed the messenger.
        self.messenger = unsafe { utilities.create_debug_utils_messenger(&info, None) }?;
        Ok(())
    }
}

unsafe extern "system" fn note_message(
    _: vk::DebugUtilsMessageSeverityFlagsEXT,
    _: vk::DebugUtilsMessageTypeFlagsEXT,
    data: *const vk::DebugUtilsMessengerCallbackDataEXT,
    log: *mut c_void,
) -> vk::Bool32 {
    // SAFETY: Vulkan passes valid data, and the pointer that `listen` gave it.
    let (message, log) = unsafe { ((*data).message_as_c_str(), &*log.cast::<Mutex<Vec<String>>>()) };
    lock(log).push(message.unwrap_or_default().to_string_lossy().into_owned());
    vk::FALSE
}

impl Drop for Vulkan {
    fn drop(&mut self) {
        // SAFETY: the device, which owns this, is gone, and a handle that is not null had its extension enabled.
        unsafe {
            if self.surface != vk::SurfaceKHR::null() {
                self.surfaces.destroy_surface(self.surface, None);
            }
            if self.messenger != vk::DebugUtilsMessengerEXT::null() {
                debug_utils::Instance::new(&self.entry, &self.instance)
                    .destroy_debug_utils_messenger(self.messenger, None);
            }
            self.instance.destroy_instance(None);
        }
    }
}
