//! Finds the guest's turn that brings each fault about.
//!
//! The last turn before a fault need not be its cause, since a timer or a tween may take a while. So the scene is run
//! again with only the first few turns, to find how few will do.

use std::collections::BTreeMap;
use std::io;
use std::num::NonZeroU32;

use super::{CheckSettings, Fault, Progress, Replay, Run, SceneReport, Target};

/// A fault that is left over names the last turn that is known to be enough.
const MAX_RERUNS: usize = 12;
/// A fault may begin this much later in a rerun, where the guest stands elsewhere.
const SLACK_FRAMES: u32 = 3;

pub struct CauseFinder<'a> {
    pub targets: &'a [Target],
    pub settings: &'a CheckSettings,
    pub run: &'a Run,
    pub on_progress: &'a dyn Fn(Progress),
}

impl CauseFinder<'_> {
    pub fn add_causes(&self, reports: &mut [SceneReport]) -> io::Result<()> {
        let turns_before = |fault: &Fault| self.run.turns().partition_point(|turn| turn.frame <= fault.first_frame);
        let action = |turns: usize| turns.checked_sub(1).map(|last| self.run.turns()[last].action.clone());
        // Only the worst fault of each group is shown in full.
        let mut shown = Vec::new();
        for (scene, report) in reports.iter_mut().enumerate() {
            report.faults.iter_mut().for_each(|fault| fault.after = action(turns_before(fault)));
            let firsts = report.fault_groups().into_iter().map(|group| group[0]);
            shown.extend(firsts.filter(|&index| report.faults[index].after.is_some()).map(|index| (scene, index)));
        }
        let last_frame = shown.iter().map(|&(scene, index)| reports[scene].faults[index].first_frame).max();
        let mut reruns = BTreeMap::new();
        for (scene, index) in shown {
            let fault = &reports[scene].faults[index];
            let wanted = count_alike(&reports[scene], fault, fault.first_frame);
            let (mut low, mut enough) = (0, turns_before(fault));
            // Most faults come of the last turn, and most others of none.
            let mut first_tries = [enough - 1, 0].into_iter();
            while low < enough {
                let known = reruns.range(low..enough).next_back().map(|(turns, _)| *turns);
                let turns = known.or_else(|| first_tries.find(|it| (low..enough).contains(it)));
                let turns = turns.unwrap_or(low.midpoint(enough));
                if known.is_none() && reruns.len() == MAX_RERUNS {
                    break;
                } else if known.is_none() {
                    reruns.insert(turns, self.rerun(turns, last_frame.unwrap_or(0) + SLACK_FRAMES + 1)?);
                }
                match count_alike(&reruns[&turns][scene], fault, fault.first_frame + SLACK_FRAMES) >= wanted {
                    true => enough = turns,
                    false => low = turns + 1,
                }
            }
            reports[scene].faults[index].after = action(enough);
        }
        Ok(())
    }

    fn rerun(&self, turns: usize, frames: u32) -> io::Result<Vec<SceneReport>> {
        let mut settings = self.settings.clone();
        (settings.players, settings.play_frames) = (Some(Replay::of_steps(self.run.recording(turns, frames))), 0);
        settings.frames = NonZeroU32::new(frames).unwrap_or(NonZeroU32::MIN);
        settings.traces_outlines = false;
        let mut run = Run::new(self.targets, &settings)?;
        for frame in 0..frames {
            run.tick();
            (self.on_progress)(Progress::Frame { scene: &self.targets[0].label, frame, doing: "finding a cause" });
        }
        let mut reports = run.finish();
        reports.iter_mut().for_each(|report| report.entities = Vec::new());
        Ok(reports)
    }
}

/// Entities get other ids in a rerun, so faults are told apart by what they are.
fn count_alike(report: &SceneReport, fault: &Fault, last_frame: u32) -> usize {
    let is_alike = |other: &&Fault| other.signature() == fault.signature() && other.seen_by == fault.seen_by;
    report.faults.iter().filter(|other| other.first_frame <= last_frame).filter(is_alike).count()
}
