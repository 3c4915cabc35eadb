//! The copies of the world under check: one for each guest, and then one for the authoritative server.

use std::collections::BTreeSet;
use std::io;
use std::ops::{Deref, DerefMut};

use super::client::Client;
use super::report::Actions;
use super::{CheckSettings, Replay, SceneReport, Step, StepKind, Target, guest};
use crate::input::{self, Action};
use crate::{Entity, Player, PlayerUpdate};

pub struct Clients(Vec<Client>);

impl Clients {
    pub fn new(targets: &[Target], settings: &CheckSettings) -> io::Result<Self> {
        let steps = || settings.players.iter().flat_map(Replay::steps);
        let is_primary = |step: &&Step| matches!(step.kind, StepKind::Join { primary: true, .. });
        let primary = steps().find(is_primary).map(|step| step.address.trim().to_lowercase());
        // A recording says by its addresses how many guests played.
        let (joins, others): (Vec<_>, Vec<_>) = steps().partition(|step| matches!(step.kind, StepKind::Join { .. }));
        let guests_in =
            |steps: Vec<&Step>| BTreeSet::from_iter(steps.iter().flat_map(|it| guest::index_of(&it.address)));
        let last_guest = guests_in(others).difference(&guests_in(joins)).last().copied();
        let guests = settings.guests.get().max(last_guest.map_or(1, |index| index + 1)).min(CheckSettings::MAX_GUESTS);

        let mut clients = Vec::new();
        for index in 0..guests {
            let mut client = Client::new(targets, settings.host_for(index, false))?;
            client.address = Some(primary.clone().filter(|_| index == 0).unwrap_or_else(|| guest::address(index)));
            client.name = guest::name(index);
            client.excuses_carried = settings.plays() || last_guest.is_some();
            clients.push(client);
        }
        let pose = clients[0].home.and_then(|id| clients[0].start_pose(id));
        let mut clients = Self(clients);
        #[cfg(feature = "script")]
        clients.connect(targets, settings)?;
        let Some(pose) = pose else { return Ok(clients) };
        for (own, client) in clients.iter_mut().enumerate() {
            for index in usize::from(primary.is_some())..guests {
                let joined = guest::join(client.host.world_mut().players_mut(), index, index == own, pose);
                client.report_refusal(joined.map(drop));
            }
            let placed = client.host.world_mut().players_mut().set_camera(pose);
            client.report_refusal(placed);
        }
        let home = clients[0].home.filter(|_| primary.is_none());
        let note = home.and_then(|id| guest::note_if_off_land(clients[0].world().scene(id).ok()?, pose));
        if let Some(report) = clients[0].home_report() {
            report.notes.extend(note);
        }
        Ok(clients)
    }

    /// Adds the server, if a scene wants one, and lets the copies of each scene hear each other.
    #[cfg(feature = "script")]
    fn connect(&mut self, targets: &[Target], settings: &CheckSettings) -> io::Result<()> {
        let wants_server = |id| self[0].report(id).and_then(|it| it.manifest.as_ref()).is_some_and(|it| it.has_server);
        if self[0].running_scenes().any(wants_server) {
            let mut server = Client::new(targets, settings.host_for(self.len(), true))?;
            server.name = "the server".to_owned();
            for (id, report) in server.scenes().collect::<Vec<_>>() {
                if !server.reports[report].manifest.as_ref().is_some_and(|it| it.has_server) {
                    server.host.stop(id);
                }
            }
            self.0.push(server);
        }
        let rooms: Vec<_> = targets.iter().map(|_| crate::host::Room::new()).collect();
        let has_company = self.len() > 1;
        for client in self.iter_mut().filter(|_| has_company) {
            for (id, report) in client.scenes().collect::<Vec<_>>() {
                let room = &rooms[report];
                match client.address.as_ref().map_or_else(|| room.join_as_server(), |address| room.join(address)) {
                    Ok(member) => client.host.connect(id, member),
                    Err(error) => client.reports[report].add_problem(&error.to_string()),
                }
            }
        }
        Ok(())
    }

    /// Input goes to the world of the guest who gives it, and anything else to every world.
    ///
    /// It gives the index of the client that took any input, and the entity that got it.
    pub fn apply(&mut self, step: &Step) -> Result<(usize, Option<input::Target>), String> {
        if step.kind.is_input() {
            let is_own = |client: &Client| {
                client.address.as_deref().is_some_and(|it| it.eq_ignore_ascii_case(step.address.trim()))
            };
            let index = self.iter().position(is_own).unwrap_or(0);
            return Ok((index, step.apply(self[index].host.world_mut())?));
        }
        step.apply(self[0].host.world_mut())?;
        let mut remote = step.clone();
        if let StepKind::Join { primary, .. } = &mut remote.kind {
            *primary = false;
        }
        self[1..].iter_mut().try_for_each(|client| remote.apply(client.host.world_mut()).map(drop))?;
        Ok((0, None))
    }

    pub fn tick(&mut self, frame: u32) {
        self.share_poses();
        self.iter_mut().for_each(|client| client.tick(frame));
    }

    /// A step for each guest that does nothing. It tells a replay who played, and for how long.
    pub fn closing_steps(&self, frame: u32) -> impl Iterator<Item = Step> {
        let present = self.iter().filter(|client| client.world().players().by_entity(Entity::PLAYER).is_some());
        let addresses = present.filter_map(|client| client.address.clone());
        addresses.map(move |address| Step { frame, address, kind: StepKind::Release { action: Action::Pointer } })
    }

    /// The first guest's reports, with whatever only another copy found.
    pub fn finish(&mut self, frames: u32, actions: &Actions) -> Vec<SceneReport> {
        let mut reports = self[0].finish(frames, actions);
        for client in &mut self[1..] {
            for (report, copy) in reports.iter_mut().zip(client.finish(frames, actions)) {
                report.add_copy(copy, &client.name, client.address.is_some());
            }
        }
        reports
    }

    /// Each guest is where their own world has them, since their copy of a scene may have moved them.
    fn share_poses(&mut self) {
        for own in 0..self.len() {
            let primary = self[own].world().players().by_entity(Entity::PLAYER).filter(|_| self.len() > 1);
            let Some((address, pose)) = primary.map(|it| (it.profile().address.clone(), it.pose())) else { continue };
            for client in self.iter_mut() {
                let players = client.host.world_mut().players_mut();
                let stale = players.by_address(&address).filter(|player| Player::pose(player) != pose);
                if let Some((id, time)) = stale.map(|player| (player.id(), player.next_sample_time())) {
                    let moved = players.update(id, PlayerUpdate::Move { time, pose });
                    client.report_refusal(moved);
                }
            }
        }
    }
}

impl Deref for Clients {
    type Target = [Client];

    fn deref(&self) -> &[Client] {
        &self.0
    }
}

impl DerefMut for Clients {
    fn deref_mut(&mut self) -> &mut [Client] {
        &mut self.0
    }
}
