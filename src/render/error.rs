use ash::vk;
use gpu_allocator::AllocationError;

pub(super) type Result<T> = std::result::Result<T, RenderError>;

/// Why a picture could not be drawn.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each variant's message says what it means")]
pub enum RenderError {
    #[error(
        "drawing needs a Vulkan 1.3 driver, and {0}. On Debian or Ubuntu, install libvulkan1 and mesa-vulkan-drivers, which work without a GPU too"
    )]
    NoDriver(String),
    #[error("Vulkan's validation layers are not installed. On Debian or Ubuntu, install vulkan-validationlayers")]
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
