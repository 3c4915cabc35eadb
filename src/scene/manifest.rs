use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;

use crate::assets::{FileError, Files, ScenePath, as_text};
use crate::bounds::{Land, LandError, Parcel};

/// What Metes needs of a `scene.json`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Manifest {
    /// The scene's parcels.
    pub parcels: Vec<Parcel>,
    /// The parcel whose south-west corner is the scene's origin.
    pub base: Parcel,
    /// Whether it is a World, and so has the higher ceiling.
    pub is_world: bool,
    /// Whether its code is for SDK7.
    pub is_sdk7: bool,
    /// The name that players see.
    pub title: Option<String>,
    /// The path of the built code.
    pub main: Option<String>,
}

/// Why a `scene.json` was refused.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ManifestError {
    /// It could not be read.
    #[error(transparent)]
    File(#[from] FileError),
    /// It is not JSON.
    #[error("scene.json: {error}, where it has {found:?}")]
    Syntax {
        /// What was expected, and where.
        error: serde_json::Error,
        /// The start of what is there.
        found: String,
    },
    /// It is cut short, or lacks what a scene must state.
    #[error("scene.json: {0}")]
    Json(#[from] serde_json::Error),
    /// Its parcels make no land.
    #[error("scene.json: \"scene\": {0}")]
    Land(#[from] LandError),
}

impl ManifestError {
    /// A comment, a curly quote or a no-break space is plain to see once it is quoted.
    fn in_text(text: &str, error: serde_json::Error) -> Self {
        let line = text.lines().nth(error.line().saturating_sub(1)).filter(|_| error.is_syntax());
        match line.map(|line| &line[line.floor_char_boundary(error.column().saturating_sub(1))..]) {
            Some(rest) => Self::Syntax { error, found: rest.chars().take(24).collect() },
            None => Self::Json(error),
        }
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", expecting = "a scene's manifest")]
struct Json {
    scene: JsonLand,
    world_configuration: Option<JsonWorld>,
    display: Option<JsonDisplay>,
    main: Option<String>,
    #[serde(default, deserialize_with = "is_seven")]
    runtime_version: bool,
    #[serde(default, deserialize_with = "is_true")]
    ecs7: bool,
}

/// An object, so that `false` does not pass for a World and raise the ceiling.
#[derive(Deserialize)]
#[serde(expecting = "an object for \"worldConfiguration\"")]
struct JsonWorld {}

fn is_seven<'de, D: Deserializer<'de>>(json: D) -> Result<bool, D::Error> {
    Ok(bare(json)?.parse() == Ok(7.0))
}

fn is_true<'de, D: Deserializer<'de>>(json: D) -> Result<bool, D::Error> {
    Ok(bare(json)? == "true")
}

/// A value's text, less any quotes, since people write `7` and `"7"` alike.
fn bare<'de, D: Deserializer<'de>>(json: D) -> Result<&'de str, D::Error> {
    Ok(<&RawValue>::deserialize(json)?.get().trim_matches('"').trim())
}

#[derive(Deserialize)]
#[serde(expecting = "an object with \"parcels\" and \"base\"")]
struct JsonLand {
    parcels: Vec<JsonParcel>,
    base: JsonParcel,
}

#[derive(Deserialize)]
#[serde(expecting = "an object")]
struct JsonDisplay {
    title: Option<String>,
}

/// Parsed by serde, so that a bad one is reported with its line.
#[derive(Deserialize)]
#[serde(try_from = "String")]
struct JsonParcel(Parcel);

impl TryFrom<String> for JsonParcel {
    type Error = LandError;

    fn try_from(text: String) -> Result<Self, LandError> {
        text.parse().map(Self)
    }
}

impl Manifest {
    /// The manifest's name in a scene's folder.
    pub const FILE_NAME: &str = "scene.json";
    /// The name of the file of CRDT messages that the editor saves beside it.
    pub const SAVED_STATE: &str = "main.crdt";

    /// An SDK7 scene in Genesis City, with no code.
    pub fn new(parcels: impl IntoIterator<Item = Parcel>, base: Parcel) -> Self {
        Self { parcels: parcels.into_iter().collect(), base, is_sdk7: true, ..Self::default() }
    }

    /// Reads `scene.json` from a scene's files.
    pub fn read(files: &dyn Files) -> Result<Self, ManifestError> {
        Self::from_json(&files.read(&ScenePath::new(Self::FILE_NAME)?)?)
    }

    /// Parses the contents of a `scene.json`.
    pub fn from_json(json: &[u8]) -> Result<Self, ManifestError> {
        let text = as_text(json).map_err(|kind| FileError { path: Self::FILE_NAME.to_owned(), kind })?;
        let json: Json = serde_json::from_str(text).map_err(|error| ManifestError::in_text(text, error))?;
        let manifest = Self {
            parcels: json.scene.parcels.into_iter().map(|parcel| parcel.0).collect(),
            base: json.scene.base.0,
            is_world: json.world_configuration.is_some(),
            is_sdk7: json.runtime_version || json.ecs7,
            title: json.display.and_then(|display| display.title),
            main: json.main,
        };
        Land::measure(&manifest.parcels, manifest.base)?;
        Ok(manifest)
    }
}
