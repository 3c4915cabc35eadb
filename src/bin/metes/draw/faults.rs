//! A picture of each fault at its worst.

use std::collections::{BTreeMap, HashSet};
use std::fmt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use metes::check::{CheckSettings, Fault, Report, Run, SceneReport, Target};
use metes::render::{Submitter, framing};
use metes::{Camera, TerrainSettings};
use serde::Serialize;

use super::{DrawFlags, OutsideMode, begin_overlay, check_validation, draw_settled, write_png};
use crate::output::{self, Output};
use crate::{terminal, terrain_named};

const MAX_PICTURES_OF_A_SCENE: usize = 50;
/// The vertical field of view, in degrees.
const FOV: f32 = 40.0;

pub struct FaultPictures<'a> {
    folder: &'a Path,
    flags: &'a DrawFlags,
    terrain: Option<TerrainSettings>,
}

/// A picture that has been written.
#[derive(Serialize)]
pub struct Written {
    file: String,
    scene: String,
    entity: u32,
    /// Such as `entity 512 "Gate": its mesh is 0.50 m past the east border`.
    caption: String,
}

/// A picture that is to be drawn.
struct Shot<'a> {
    /// The scene's index in its world.
    target: usize,
    fault: &'a Fault,
    path: PathBuf,
}

impl<'a> FaultPictures<'a> {
    /// Fails now, and not after the check, if nothing could be drawn.
    pub fn new(folder: &'a Path, flags: &'a DrawFlags) -> Result<Self> {
        ensure!(!matches!(flags.outside, OutsideMode::Hide), "--outside hide would leave out what --faults is to show");
        Submitter::new(&flags.render_settings())?.check_size(flags.size)?;
        let terrain = terrain_named(&flags.terrain)?;
        std::fs::create_dir_all(folder).with_context(|| format!("could not make the folder {}", folder.display()))?;
        Ok(Self { folder, flags, terrain })
    }

    /// `report` must be from these targets and settings. No picture replaces one of `inputs`, or a file of a scene.
    pub fn write(
        &self,
        targets: &[Target],
        settings: &CheckSettings,
        report: &Report,
        mut inputs: Vec<PathBuf>,
    ) -> Result<Vec<Written>> {
        inputs.extend(report.scenes.iter().flat_map(SceneReport::files_read));
        let (mut names, mut written) = (HashSet::new(), Vec::new());
        for (targets, scenes) in targets.chunks(settings.scenes_per_world(targets.len())).zip(report.worlds()) {
            // Each guest has a world of their own, and a painter serves one world.
            let mut by_guest = BTreeMap::<_, Vec<_>>::new();
            for (target, scene) in scenes.iter().enumerate().filter(|(_, scene)| !scene.faults.is_empty()) {
                let name = unique_name(scene, &mut names);
                for fault in chosen_faults(scene) {
                    let path = self.folder.join(format!("{name}-{}.png", fault.entity.id.to_bits()));
                    written.push(Written::new(&path, scene, fault));
                    by_guest.entry(&fault.seen_by).or_default().push(Shot { target, fault, path });
                }
            }
            for shots in by_guest.into_values() {
                self.draw(
                    Run::new(targets, settings).context("could not start the threads")?,
                    shots,
                    &inputs,
                    &mut written,
                )?;
            }
        }
        Ok(written)
    }

    fn draw(&self, mut run: Run, mut shots: Vec<Shot>, inputs: &[PathBuf], written: &mut Vec<Written>) -> Result<()> {
        let (flags, settings) = (self.flags, self.flags.render_settings());
        let (mut painter, mut submitter) = (flags.painter(), Submitter::new(&settings)?);
        let lens = flags.view(Camera { vertical_fov: FOV.to_radians(), ..Camera::default() }, flags.size).camera;
        shots.sort_by_key(|shot| shot.fault.visiting_order());
        for Shot { target, fault, path } in shots {
            let Some((world, id)) = run.go_to_worst(target, fault) else {
                terminal::print_error(&format!(
                    "{} was not drawn: its scene has changed since the check",
                    path.display()
                ));
                written.retain(|it| Path::new(&it.file) != path);
                continue;
            };
            let terrain = self.terrain.clone().map(|it| world.terrains_mut().add(it)).transpose()?;
            let view = flags.view(framing::of_fault(world, &lens, world.scene(id)?, fault), flags.size);
            begin_overlay(&mut painter.overlay, &flags.show, world, &view, flags.size);
            painter.overlay.add_fault(world.scene(id)?, fault);
            let picture = draw_settled(world, view, flags.size, &mut painter, &mut submitter)?;
            // The check had no terrain, and the scenes' rays would meet this one.
            terrain.map(|id| world.terrains_mut().remove(id)).transpose()?;

            let file = Output { what: "the picture", path: &path };
            output::check_all(&[file], inputs)?;
            file.protect(&run.reports().iter().flat_map(SceneReport::files_read).collect::<Vec<_>>())?;
            write_png(file, &picture)?;
        }
        drop(submitter);
        check_validation(&settings)
    }
}

/// The worst fault of each entry in the report comes before the other faults of any.
fn chosen_faults(scene: &SceneReport) -> impl Iterator<Item = &Fault> {
    let mut ranked: Vec<_> = scene.fault_groups().into_iter().flat_map(|group| group.into_iter().enumerate()).collect();
    ranked.sort_by_key(|&(rank, _)| rank);
    if ranked.len() > MAX_PICTURES_OF_A_SCENE {
        let (path, count) = (&scene.path, ranked.len());
        terminal::print_error(&format!("{path}: it has {count} faults, of which {MAX_PICTURES_OF_A_SCENE} are drawn"));
    }
    ranked.into_iter().take(MAX_PICTURES_OF_A_SCENE).map(|(_, index)| &scene.faults[index])
}

/// The name of the scene's folder, in characters that suit any file system.
fn unique_name(scene: &SceneReport, taken: &mut HashSet<String>) -> String {
    let folder = scene.folder.canonicalize().unwrap_or_default();
    let name = folder.file_name().map_or("scene".into(), |name| name.to_string_lossy());
    let name: String = name.chars().take(40).map(|it| if it.is_alphanumeric() { it } else { '-' }).collect();
    let name = Some(name.trim_matches('-')).filter(|it| !it.is_empty()).unwrap_or("scene");
    let mut numbered = std::iter::once(name.to_owned()).chain((2..).map(|number| format!("{name}_{number}")));
    numbered.find(|name| taken.insert(name.to_lowercase())).unwrap_or_default()
}

impl Written {
    fn new(path: &Path, scene: &SceneReport, fault: &Fault) -> Self {
        let after = fault.after.as_ref().map_or(String::new(), |action| format!(", after {action}"));
        Self {
            file: path.display().to_string(),
            scene: scene.path.clone(),
            entity: fault.entity.id.to_bits(),
            caption: format!("{}: {}{after}", fault.entity.label(), fault.finding().parts[0]),
        }
    }
}

impl fmt::Display for Written {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} shows {}", self.file, self.caption)
    }
}
