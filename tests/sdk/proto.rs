use std::fs;
use std::path::Path;

use metes::ComponentId;
use prost_reflect::{DescriptorPool, FieldDescriptor, Kind};

use crate::here;

const PACKAGE: &str = "node_modules/@dcl/protocol/proto";
const COMPONENTS: &str = "decentraland/sdk/components";

fn compile(root: &Path, folder: &str) -> DescriptorPool {
    let entries = fs::read_dir(root.join(folder)).unwrap().map(|entry| entry.unwrap().path());
    let mut compiler = protox::Compiler::new([root]).unwrap();
    compiler.open_files(entries.filter(|path| path.extension().is_some_and(|it| it == "proto"))).unwrap();
    compiler.descriptor_pool()
}

fn official() -> DescriptorPool {
    let copy = tempfile::TempDir::new().unwrap();
    copy_without_marks(&here().join(PACKAGE), copy.path());
    compile(copy.path(), COMPONENTS)
}

/// Some of the files start with a byte-order mark, which protox refuses.
fn copy_without_marks(from: &Path, to: &Path) {
    if from.is_dir() {
        fs::create_dir_all(to).unwrap();
        fs::read_dir(from)
            .unwrap()
            .flatten()
            .for_each(|entry| copy_without_marks(&entry.path(), &to.join(entry.file_name())));
    } else {
        fs::write(to, fs::read_to_string(from).unwrap().trim_start_matches('\u{feff}')).unwrap();
    }
}

fn signature(field: &FieldDescriptor) -> String {
    let kind = match field.kind() {
        Kind::Message(message) => message.full_name().to_owned(),
        Kind::Enum(values) => values.full_name().to_owned(),
        scalar => format!("{scalar:?}"),
    };
    let oneof = field.containing_oneof().map(|oneof| oneof.name().to_owned());
    format!(
        "{} = {}: {kind} {:?} {} {oneof:?}",
        field.full_name(),
        field.number(),
        field.cardinality(),
        field.supports_presence()
    )
}

#[test]
fn our_fields_are_the_protocols() {
    let (ours, official) = (compile(&Path::new(env!("CARGO_MANIFEST_DIR")).join("proto"), ""), official());
    assert!(ours.all_messages().len() > 20);
    for message in ours.all_messages() {
        let theirs = official.get_message_by_name(message.full_name()).unwrap();
        assert_eq!(message.fields().len(), theirs.fields().len(), "{} lacks a field", message.full_name());
        for field in message.fields() {
            assert_eq!(signature(&field), signature(&theirs.get_field(field.number()).unwrap()));
        }
        for oneof in message.oneofs() {
            let their_oneof = theirs.oneofs().find(|theirs| theirs.name() == oneof.name()).unwrap();
            assert_eq!(oneof.fields().len(), their_oneof.fields().len(), "{} lacks a case", oneof.full_name());
        }
    }
    for values in ours.all_enums() {
        let list = |values: prost_reflect::EnumDescriptor| {
            values.values().map(|it| (it.number(), it.name().to_owned())).collect::<Vec<_>>()
        };
        assert_eq!(list(official.get_enum_by_name(values.full_name()).unwrap()), list(values));
    }
}

#[test]
fn our_component_ids_are_the_protocols() {
    let official = official();
    let known: Vec<_> = (1000..2000).map(ComponentId).filter(|id| !id.to_string().starts_with("component")).collect();
    assert!(known.len() > 15);
    for id in known {
        let message = official.get_message_by_name(&format!("decentraland.sdk.components.PB{id}")).unwrap();
        let source = fs::read_to_string(here().join(PACKAGE).join(message.parent_file().name())).unwrap();
        assert!(source.contains(&format!("ecs_component_id) = {};", id.0)), "{id}");
    }
}
