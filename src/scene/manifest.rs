use glam::DVec3;
use serde::de::Error as _;
use serde::{Deserialize, Deserializer};
use serde_json::Value;
use serde_json::value::RawValue;

use crate::assets::{FileError, FileErrorKind, Files, ScenePath, as_text, read_if_present};
use crate::bounds::{Land, LandError, Parcel};
use crate::json::text_at_error;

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
    /// The path of the picture that the map shows.
    pub thumbnail: Option<String>,
    /// The path of the built code.
    pub main: Option<String>,
    /// Whether it is a portable experience or a smart wearable. Such a scene has no land, whatever parcels it lists.
    pub is_portable: bool,
    /// Whether it has `authoritativeMultiplayer`, and so expects a copy of its code to run as its server.
    pub has_server: bool,
    /// Where players may arrive.
    pub spawn_points: Vec<SpawnPoint>,
}

/// An area in which players may arrive.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(expecting = "a spawn point with a \"position\"")]
pub struct SpawnPoint {
    #[serde(default, rename = "default", deserialize_with = "is_true")]
    is_default: bool,
    position: JsonArea,
    #[serde(default, rename = "cameraTarget", deserialize_with = "point_or_none")]
    camera_target: Option<DVec3>,
}

// Its numbers are finite.
impl Eq for SpawnPoint {}

impl SpawnPoint {
    /// Whether the manifest marks it as a default.
    pub fn is_default(&self) -> bool {
        self.is_default
    }

    /// The point that a player who arrives looks at, in scene coordinates.
    pub fn camera_target(&self) -> Option<DVec3> {
        self.camera_target
    }

    /// Its lowest and its highest corner, in scene coordinates.
    pub fn corners(&self) -> [DVec3; 2] {
        // The official client puts a missing coordinate in the middle of the base parcel, on the ground.
        let (JsonArea { x, y, z }, middle) = (self.position, f64::from(Parcel::SIZE) / 2.0);
        let [x, y, z] = [(x, middle), (y, 0.0), (z, middle)].map(|(span, or)| span.map_or([or; 2], |span| span.0));
        let [one, other] = [0, 1].map(|end| DVec3::new(x[end], y[end], z[end]));
        [one.min(other), one.max(other)]
    }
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
    fn in_text(text: &str, error: serde_json::Error) -> Self {
        match text_at_error(text, &error) {
            Some(found) => Self::Syntax { error, found: found.to_owned() },
            None => Self::Json(error),
        }
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", expecting = "a scene's manifest")]
struct Json {
    scene: Option<JsonLand>,
    spawn_points: Option<Vec<SpawnPoint>>,
    #[serde(default, deserialize_with = "is_true")]
    is_portable_experience: bool,
    #[serde(default, deserialize_with = "is_true")]
    authoritative_multiplayer: bool,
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

/// Only pictures use it, so a bad one does not keep the scene from loading.
fn point_or_none<'de, D: Deserializer<'de>>(json: D) -> Result<Option<DVec3>, D::Error> {
    let area = serde_json::from_str::<JsonArea>(<&RawValue>::deserialize(json)?.get()).ok();
    Ok(area.map(|JsonArea { x, y, z }| [x, y, z].map(|span| span.map_or(0.0, |span| span.0[0])).into()))
}

/// A value's text, less any quotes, since people write `7` and `"7"` alike.
fn bare<'de, D: Deserializer<'de>>(json: D) -> Result<&'de str, D::Error> {
    Ok(<&RawValue>::deserialize(json)?.get().trim_matches('"').trim())
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(expecting = "an object with \"x\", \"y\" and \"z\"")]
struct JsonArea {
    x: Option<JsonSpan>,
    y: Option<JsonSpan>,
    z: Option<JsonSpan>,
}

/// The two ends of a spawn point along one axis.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(try_from = "Value")]
struct JsonSpan([f64; 2]);

impl TryFrom<Value> for JsonSpan {
    type Error = &'static str;

    fn try_from(json: Value) -> Result<Self, Self::Error> {
        let number = |json: &Value| {
            let number = json.as_f64().or_else(|| json.as_str()?.trim().parse().ok());
            number.filter(|it| it.is_finite()).ok_or("a spawn point's coordinate must be a number or a list of two")
        };
        Ok(Self(match json.as_array().map_or(std::slice::from_ref(&json), Vec::as_slice) {
            [] => [0.0; 2],
            [only] => [number(only)?; 2],
            [one, other, ..] => [number(one)?, number(other)?],
        }))
    }
}

#[derive(Default, Deserialize)]
#[serde(expecting = "an object with \"parcels\" and \"base\"")]
struct JsonLand {
    parcels: Vec<JsonParcel>,
    base: JsonParcel,
}

#[derive(Deserialize)]
#[serde(expecting = "an object")]
struct JsonDisplay {
    title: Option<String>,
    #[serde(rename = "navmapThumbnail")]
    thumbnail: Option<Value>,
}

/// Parsed by serde, so that a bad one is reported with its line.
#[derive(Default, Deserialize)]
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

    /// Reads `scene.json` from a scene's files. A `wearable.json` beside it makes the scene a smart wearable.
    pub fn read(files: &dyn Files) -> Result<Self, ManifestError> {
        let json = files.read(&ScenePath::new(Self::FILE_NAME)?)?;
        // `resolve` alone does not show that a file exists: by default it accepts every path.
        match files.resolve(&ScenePath::new("wearable.json")?).map(|path| files.read(&path)) {
            Ok(Err(error)) if matches!(error.kind, FileErrorKind::Unreadable(_)) => Err(error.into()),
            wearable => Self::parse(&json, matches!(wearable, Ok(Ok(_)))),
        }
    }

    /// Reads `main.crdt` from a scene's files, or gives `None` if there is no such file.
    pub fn read_saved_state(files: &dyn Files) -> Result<Option<Vec<u8>>, FileError> {
        read_if_present(files, Self::SAVED_STATE)
    }

    /// Parses the contents of a `scene.json`.
    pub fn from_json(json: &[u8]) -> Result<Self, ManifestError> {
        Self::parse(json, false)
    }

    /// The first spawn point that is marked as a default, or else the first of all.
    pub fn default_spawn_point(&self) -> Option<&SpawnPoint> {
        self.spawn_points.iter().find(|point| point.is_default).or(self.spawn_points.first())
    }

    fn parse(json: &[u8], is_wearable: bool) -> Result<Self, ManifestError> {
        let text = as_text(json).map_err(|kind| FileError { path: Self::FILE_NAME.to_owned(), kind })?;
        let json: Json = serde_json::from_str(text).map_err(|error| ManifestError::in_text(text, error))?;
        let is_portable = is_wearable || json.is_portable_experience;
        let land = json.scene.or_else(|| is_portable.then(JsonLand::default));
        let land = land.ok_or_else(|| serde_json::Error::missing_field("scene"))?;
        let manifest = Self {
            parcels: land.parcels.into_iter().map(|parcel| parcel.0).collect(),
            base: land.base.0,
            is_world: json.world_configuration.is_some(),
            is_sdk7: json.runtime_version || json.ecs7,
            thumbnail: json.display.as_ref().and_then(|display| Some(display.thumbnail.as_ref()?.as_str()?.to_owned())),
            title: json.display.and_then(|display| display.title),
            main: json.main,
            is_portable,
            has_server: json.authoritative_multiplayer,
            spawn_points: json.spawn_points.unwrap_or_default(),
        };
        if !is_portable {
            Land::measure(&manifest.parcels, manifest.base)?;
        }
        Ok(manifest)
    }
}
