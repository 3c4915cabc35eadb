//! Metes's own answers to scenes' calls: all that need no network.

use std::sync::{Arc, Mutex};
use std::time::SystemTime;

use serde_json::{Value, json};

use super::actions::Action;
use super::comms::Mailbox;
use super::players::{PlayerSnapshot, player_list, user_data};
use super::{
    Call, CallHandler, HttpRequest, Notice, Payload, SERVER_ADDRESS, ScriptSettings, SessionSettings, Storage,
    TestResult,
};
use crate::assets::as_text;
use crate::jobs::lock;
use crate::script::VmStatus;
use crate::{FileError, Files, Manifest, Parcel, Profile, ScenePath};

/// A longer URL is cut in [`Notice::OfflineRequest`].
const MAX_URL_CHARACTERS: usize = 500;

/// What calls are answered from, as of the tick that is running.
#[derive(Clone)]
pub(super) struct Snapshot {
    pub players: PlayerSnapshot,
    pub time: SystemTime,
    pub is_connected: bool,
    /// Only a server has it.
    pub storage: Option<Storage>,
}

/// The calls of one run of one scene's code.
pub(super) struct Services {
    pub settings: ScriptSettings,
    pub status: Arc<VmStatus>,
    pub files: Arc<dyn Files>,
    /// The scene's parcels, or `None` for a global scene.
    pub parcels: Option<Vec<Parcel>>,
    pub snapshot: Mutex<Snapshot>,
    pub mailbox: Mutex<Mailbox>,
    /// The calls that change the world, and so wait for the frame's thread.
    pub actions: Mutex<Vec<(Action, Call)>>,
}

impl CallHandler for Services {
    fn handle(&self, mut call: Call) -> Option<Call> {
        if let Some(handler) = &self.settings.call_handler {
            call = self.status.call_embedder(|| handler.handle(call))?;
        }
        let name = call.name.strip_prefix("~system/").unwrap_or(&call.name);
        let request = &call.request.json;
        let http = HttpRequest::of(&call);
        let storage = http.as_ref().and_then(|_| lock(&self.snapshot).storage.clone());
        let mail = lock(&self.mailbox).answer(name, &call.request, &self.status);
        if let Some(answer) = mail {
            call.resolve(answer);
        } else if let Some(response) = storage.zip(http.as_ref()).and_then(|(storage, http)| storage.answer(http)) {
            response.answer(call);
        } else if let Some(notice) = test_notice(name, request) {
            self.status.notify(notice);
            call.resolve(json!({}));
        } else if let Some(answer) = self.answer(name, request) {
            call.resolve(answer);
        } else if let Some(answer) = self.answer_from_files(name, request).transpose() {
            match answer {
                Ok(answer) => call.resolve(answer),
                Err(error) => call.reject(error),
            }
        } else if let Some(action) = Action::parse(name, request) {
            call.request = Payload::default();
            match action {
                Ok(action) => lock(&self.actions).push((action, call)),
                Err(error) => call.reject(error),
            }
        } else if let Some(what) = network_feature(name) {
            self.status.notify(Notice::Offline(what.to_owned()));
            if let Some(HttpRequest { method, url, .. }) = http {
                let request = method.chars().chain([' ']).chain(url.chars()).take(MAX_URL_CHARACTERS).collect();
                self.status.notify(Notice::OfflineRequest(request));
            }
            call.reject(format_args!("{what} failed: Metes runs scenes offline"));
        } else {
            return Some(call);
        }
        None
    }
}

impl Services {
    fn answer(&self, name: &str, request: &Value) -> Option<Value> {
        let Snapshot { players, time, is_connected, .. } = lock(&self.snapshot).clone();
        let realm = || SessionSettings::from(&self.settings).realm(is_connected);
        let primary = || players.profiles.iter().find(|profile| profile.is_primary);
        Some(match name {
            "EngineApi.isServer" => json!({"isServer": self.settings.is_server}),
            "CommsApi.getActiveVideoStreams" => json!({"streams": []}),
            "Runtime.getExplorerInformation" => json!({"agent": "metes", "platform": "desktop", "configurations": {}}),
            "Runtime.getRealm" => {
                let realm = realm();
                json!({"realmInfo": {
                    "baseUrl": realm.base_url,
                    "realmName": realm.realm_name,
                    "networkId": realm.network_id,
                    "commsAdapter": realm.comms_adapter,
                    "isPreview": realm.is_preview,
                    "room": realm.room,
                    "isConnectedSceneRoom": is_connected,
                }})
            }
            "Runtime.getWorldTime" | "EnvironmentApi.getDecentralandTime" => {
                json!({"seconds": time.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default().as_secs() % 86_400})
            }
            "EnvironmentApi.getCurrentRealm" => {
                let realm = realm();
                json!({"currentRealm": {
                    "domain": realm.base_url,
                    "serverName": realm.realm_name,
                    "displayName": realm.realm_name,
                    "protocol": "v3",
                    "layer": "",
                    "room": "",
                }})
            }
            "EnvironmentApi.isPreviewMode" => json!({"isPreview": self.settings.is_preview}),
            "EnvironmentApi.getPlatform" => json!({"platform": "desktop"}),
            "EnvironmentApi.getExplorerConfiguration" => json!({"clientUri": "", "configurations": {}}),
            "UserIdentity.getUserData" => match primary() {
                // The SDK's `syncEntity` throws without a user, and a server has no player.
                None if self.settings.is_server => {
                    let mut server = Profile::new(SERVER_ADDRESS, SERVER_ADDRESS);
                    server.is_guest = true;
                    user_data(Some(&server))
                }
                primary => user_data(primary),
            },
            "UserIdentity.getUserPublicKey" | "EthereumController.getUserAccount" => {
                primary().filter(|it| !it.is_guest).map_or(json!({}), |profile| json!({"address": profile.address}))
            }
            "EthereumController.convertMessageToObject" => {
                let lines = request["message"].as_str().unwrap_or_default().lines();
                let pairs =
                    lines.filter_map(|line| line.split_once(':')).map(|(key, value)| (key.trim(), value.trim()));
                json!({"dict": pairs.collect::<Value>()})
            }
            "Players.getPlayerData" => {
                let address = request["userId"].as_str().unwrap_or_default().trim().to_lowercase();
                user_data(players.profiles.iter().find(|profile| profile.address == address))
            }
            "Players.getConnectedPlayers" => player_list(&players, None),
            "Players.getPlayersInScene" => player_list(&players, self.parcels.as_deref()),
            "PortableExperiences.getPortableExperiencesLoaded" => json!({"loaded": []}),
            "PortableExperiences.kill" | "PortableExperiences.exit" | "EnvironmentApi.areUnsafeRequestAllowed" => {
                json!({"status": false})
            }
            "SignedFetch.getHeaders" => json!({"headers": {}}),
            "Testing.takeAndCompareScreenshot" => json!({"storedSnapshotFound": false}),
            "RestrictedActions.openExplorerUi" => json!({"openResult": 1}),
            "RestrictedActions.setCommunicationsAdapter" => json!({"success": false}),
            "RestrictedActions.changeRealm"
            | "RestrictedActions.openExternalUrl"
            | "RestrictedActions.openNftDialog"
            | "RestrictedActions.stopEmote" => json!({"success": true}),
            "EngineApi.subscribe"
            | "EngineApi.unsubscribe"
            | "RestrictedActions.copyToClipboard"
            | "RestrictedActions.teleportTo"
            | "Testing.plan"
            | "UserActionModule.requestTeleport"
            | "WebSocket.close" => json!({}),
            _ => return None,
        })
    }

    fn answer_from_files(&self, name: &str, request: &Value) -> Result<Option<Payload>, FileError> {
        let read = |path: &ScenePath| self.status.call_embedder(|| self.files.read(path));
        let manifest = || -> Result<String, FileError> {
            let contents = read(&ScenePath::new(Manifest::FILE_NAME)?)?;
            Ok(as_text(&contents).unwrap_or_default().to_owned())
        };
        // A file's path stands in for its hash, since there is no content server to ask.
        let content = || -> Value {
            let paths = self.status.call_embedder(|| self.files.list());
            paths.iter().map(|path| json!({"file": path.as_str(), "hash": path.as_str()})).collect()
        };
        let mut answer = Payload::default();
        answer.json = match name {
            "Runtime.readFile" => {
                let path = ScenePath::new(request["fileName"].as_str().unwrap_or_default())?;
                json!({"content": answer.attach(read(&path)?), "hash": path.as_str()})
            }
            "Runtime.getSceneInformation" => {
                json!({"urn": "", "content": content(), "metadataJson": manifest()?, "baseUrl": ""})
            }
            "Scene.getSceneInfo" => json!({"cid": "", "contents": content(), "metadata": manifest()?, "baseUrl": ""}),
            "EnvironmentApi.getBootstrapData" => {
                let entity = json!({"content": content(), "metadataJson": manifest()?});
                json!({"id": "", "baseUrl": "", "entity": entity, "useFPSThrottling": false})
            }
            _ => return Ok(None),
        };
        Ok(Some(answer))
    }
}

fn test_notice(name: &str, request: &Value) -> Option<Notice> {
    let text = |value: &Value| value.as_str().map(str::to_owned);
    Some(match name {
        "Testing.plan" => {
            Notice::TestPlan(request["tests"].as_array()?.iter().filter_map(|test| text(&test["name"])).collect())
        }
        "Testing.logTestResult" => Notice::TestResult(TestResult {
            name: text(&request["name"]).unwrap_or_default(),
            passed: request["ok"] == true,
            error: text(&request["error"]),
            frames: request["totalFrames"].as_u64().unwrap_or(0),
        }),
        _ => return None,
    })
}

/// What a call that needs the network is named in [`Notice::Offline`].
fn network_feature(name: &str) -> Option<&'static str> {
    Some(match name {
        "fetch" => "fetch",
        "SignedFetch.signedFetch" => "signedFetch",
        "WebSocket.open" | "WebSocket.receive" | "WebSocket.send" => "WebSocket",
        "PortableExperiences.spawn" => "PortableExperiences.spawn",
        "EthereumController.requirePayment" | "EthereumController.sendAsync" | "EthereumController.signMessage" => {
            "EthereumController"
        }
        _ => return None,
    })
}

impl From<&ScriptSettings> for SessionSettings {
    fn from(settings: &ScriptSettings) -> Self {
        Self { canvas: settings.canvas, is_preview: settings.is_preview }
    }
}
