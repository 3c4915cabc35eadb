//! One `[[heights]]` table of a terrain's file.

use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::required;
use crate::terrain::{
    ByteOrder, FirstRow, HeightLayer, HeightRange, HeightSource, Heightmap, HeightmapFormat, HeightmapSettings, Noise,
    NoiseKind, NoiseSettings, SampleType, Shape, TerrainError, Tiles,
};

/// The keys of every kind in one struct, since serde's tagged enums lose the line of an error.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct LayerDescription {
    kind: Kind,
    above: Option<[f32; 2]>,
    height: Option<f32>,
    seed: Option<u32>,
    wavelength: Option<f64>,
    octaves: Option<u8>,
    gain: Option<f32>,
    file: Option<PathBuf>,
    range: Option<[f32; 2]>,
    size: Option<[u32; 2]>,
    tiles: Option<Tiles>,
    sample: Option<SampleType>,
    byte_order: Option<ByteOrder>,
    first_row: Option<FirstRow>,
    no_data: Option<f32>,
    extent: Option<[f64; 2]>,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Kind {
    Fractal,
    Ridged,
    Constant,
    Raw,
    Png,
    Hgt,
    Tiff,
}

impl LayerDescription {
    pub fn into_paths(mut self) -> Vec<PathBuf> {
        let tiles = self.tiles.iter_mut().flat_map(Tiles::paths_mut).map(std::mem::take);
        tiles.chain(self.file).collect()
    }

    /// Each kind takes the keys that it uses, so any key that is left does not belong to this kind.
    pub fn build(mut self, shape: Shape, folder: &Path) -> Result<HeightLayer, TerrainError> {
        let layer = match self.kind {
            Kind::Fractal => HeightLayer::new(self.take_noise(NoiseKind::Fractal)?),
            Kind::Ridged => HeightLayer::new(self.take_noise(NoiseKind::Ridged)?),
            Kind::Constant => {
                let height = required("height", self.height.take())?;
                height.range().check().map(|()| HeightLayer::new(height))?
            }
            Kind::Raw => HeightLayer::new(self.take_heightmap(HeightmapFormat::Raw, shape, folder)?),
            Kind::Png => HeightLayer::new(self.take_heightmap(HeightmapFormat::Png, shape, folder)?),
            Kind::Hgt => HeightLayer::new(self.take_heightmap(HeightmapFormat::Hgt, shape, folder)?),
            Kind::Tiff => HeightLayer::new(self.take_heightmap(HeightmapFormat::Tiff, shape, folder)?),
        };
        let left = [
            self.height.map(|_| "height"),
            self.seed.map(|_| "seed"),
            self.wavelength.map(|_| "wavelength"),
            self.octaves.map(|_| "octaves"),
            self.gain.map(|_| "gain"),
            self.file.map(|_| "file"),
            self.range.map(|_| "range"),
            self.size.map(|_| "size"),
            self.tiles.map(|_| "tiles"),
            self.sample.map(|_| "sample"),
            self.byte_order.map(|_| "byte_order"),
            self.first_row.map(|_| "first_row"),
            self.no_data.map(|_| "no_data"),
            self.extent.map(|_| "extent"),
        ];
        match (left.into_iter().flatten().next(), self.above) {
            (Some(key), _) => Err(TerrainError::setting(key, "given", "left out of this kind")),
            (None, Some([start, full])) => Ok(layer.above(start, full)),
            (None, None) => Ok(layer),
        }
    }

    fn take_noise(&mut self, kind: NoiseKind) -> Result<Noise, TerrainError> {
        let default = NoiseSettings::default();
        Noise::new(NoiseSettings {
            kind,
            seed: self.seed.take().unwrap_or(default.seed),
            wavelength: required("wavelength", self.wavelength.take())?,
            octaves: self.octaves.take().unwrap_or(default.octaves),
            gain: self.gain.take().unwrap_or(default.gain),
            height: required("height", self.height.take())?,
        })
    }

    fn take_heightmap(
        &mut self,
        format: HeightmapFormat,
        shape: Shape,
        folder: &Path,
    ) -> Result<Heightmap, TerrainError> {
        let mut it = HeightmapSettings::new(format);
        it.range = self.range.take().map(|[min, max]| HeightRange { min, max });
        (it.no_data, it.extent) = (self.no_data.take(), self.extent.take());
        if matches!(format, HeightmapFormat::Raw | HeightmapFormat::Png) {
            it.first_row = self.first_row.take().unwrap_or_default();
        }
        if format == HeightmapFormat::Raw {
            (it.sample, it.byte_order) =
                (self.sample.take().unwrap_or_default(), self.byte_order.take().unwrap_or_default());
            it.size = self.size.take();
        }
        if matches!(shape, Shape::Planet { .. }) {
            if it.extent.is_some() {
                return Err(TerrainError::setting("extent", "given", "left out of a planet, which a map wraps round"));
            }
            // A planet's map is usually 2:1, and in 8 or 32 bits that has the bytes of a 16-bit square.
            if format == HeightmapFormat::Raw && it.size.is_none() && self.tiles.is_none() {
                return Err(TerrainError::setting(
                    "size",
                    "missing",
                    "given as [columns, rows] for a raw map on a planet",
                ));
            }
        }
        let map = match (self.file.take(), self.tiles.take()) {
            (Some(_), Some(_)) => Err(TerrainError::setting("file", "given", "left out of a layer that has `tiles`")),
            (file, None) => Heightmap::open(folder.join(required("file", file)?), &it),
            (None, Some(mut tiles)) => {
                tiles.paths_mut().into_iter().for_each(|path| *path = folder.join(&path));
                Heightmap::open_tiles(&tiles, &it)
            }
        }?;
        if matches!(shape, Shape::Planet { .. }) && map.is_regional() {
            let rule = "\"flat\" for this map, whose coordinates cover only a part of the globe";
            return Err(TerrainError::setting("shape", "\"planet\"", rule));
        }
        Ok(map)
    }
}
