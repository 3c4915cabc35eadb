use std::env::consts::OS;

use ash::vk;
use gpu_allocator::AllocationError;

pub(super) type Result<T> = std::result::Result<T, RenderError>;

/// Why a picture could not be drawn.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each variant's message says what it means")]
pub enum RenderError {
    #[error("drawing needs a Vulkan 1.3 driver, and {0}. {advice}", advice = Advice::on(OS).driver)]
    NoDriver(String),
    #[error("no device that can draw matches {wanted:?}. Give a number, a kind or part of a name from these: {}", devices.join("; "))]
    NoDevice { wanted: String, devices: Vec<String> },
    #[error("Vulkan's validation layers are not installed. {}", Advice::on(OS).validation)]
    NoValidation,
    #[error("the graphics device was lost: make a new submitter, and a new painter")]
    DeviceLost,
    #[error("there is not enough memory for drawing")]
    OutOfMemory,
    #[error("the terrain shader is refused: {0}")]
    Shader(String),
    #[error(
        "a picture of {width} by {height} cannot be made: each side is from 1 to {side}, and all is at most {pixels} pixels"
    )]
    PictureSize { width: u32, height: u32, side: u32, pixels: u64 },
    #[error("the draw list is malformed: {0}")]
    BadList(&'static str),
    #[error("Vulkan failed: {0}")]
    Vulkan(String),
}

/// What to install.
struct Advice {
    driver: &'static str,
    validation: &'static str,
}

impl Advice {
    fn on(os: &str) -> Self {
        match os {
            "macos" => Self {
                driver: "Install MoltenVK 1.3 or later, with `brew install molten-vk` or LunarG's Vulkan SDK",
                validation: "Install LunarG's Vulkan SDK, and tick its system global installation",
            },
            "windows" => Self {
                driver: "Install the newest graphics driver from NVIDIA, AMD or Intel. With no GPU, install Mesa's lavapipe and LunarG's Vulkan Runtime",
                validation: "Install LunarG's Vulkan SDK",
            },
            _ => Self {
                driver: "On Debian or Ubuntu, install libvulkan1 and mesa-vulkan-drivers, which work without a GPU too. On Fedora they are vulkan-loader and mesa-vulkan-drivers, and on Arch vulkan-icd-loader and vulkan-swrast",
                validation: "On Debian or Ubuntu, install vulkan-validationlayers, and on Fedora or Arch vulkan-validation-layers",
            },
        }
    }
}

impl From<vk::Result> for RenderError {
    fn from(result: vk::Result) -> Self {
        match result {
            vk::Result::ERROR_DEVICE_LOST => Self::DeviceLost,
            vk::Result::ERROR_OUT_OF_DEVICE_MEMORY | vk::Result::ERROR_OUT_OF_HOST_MEMORY => Self::OutOfMemory,
            other => Self::Vulkan(other.to_string()),
        }
    }
}

impl From<AllocationError> for RenderError {
    fn from(error: AllocationError) -> Self {
        if matches!(error, AllocationError::OutOfMemory) { Self::OutOfMemory } else { Self::Vulkan(error.to_string()) }
    }
}
