use metes::Manifest;

use crate::assert_mentions;
use crate::support::manifest;

#[test]
fn a_manifest_as_people_save_it_reads_as_the_clean_one() {
    let clean = "{\"runtimeVersion\": \"7\",\n\"scene\": {\n\"parcels\": [\"-1,2\", \"0,2\"],\n\"base\": \"-1,2\"}\n}";
    for saved in [
        clean.to_owned(),
        format!("\u{feff}{clean}"),
        clean.replace('\n', "\r\n"),
        clean.replace("-1,2", " -1 , 2 "),
        clean.replace("\"scene\"", "\"worldConfiguration\": null, \"display\": {}, \"scene\""),
    ] {
        assert_eq!(Manifest::from_json(saved.as_bytes()).unwrap(), manifest("-1,2 0,2"), "{saved}");
    }
}

#[test]
fn a_bad_manifest_names_the_file_the_place_and_the_cause() {
    assert_mentions(Manifest::from_json(b"\xFF\xFE{\0}\0").unwrap_err(), &["scene.json", "save it as UTF-8"]);
    let with = |parcels: &str| format!("{{\"scene\": {{\"base\": \"0,0\",\n\"parcels\": [{parcels}]}}}}");
    for (json, words) in [
        (String::new(), &["EOF", "line 1"][..]),
        (with("\"0,0\"")[..30].to_owned(), &["EOF", "line 2"]),
        (r#"{"Scene": {}}"#.to_owned(), &["missing field `scene`"]),
        (with(""), &["base 0,0 is not among the parcels"]),
        (with("\"0,1\""), &["base 0,0 is not among the parcels"]),
        (with("\"0;0\""), &["\"0;0\" is not a parcel", "line 2"]),
        (with("\"0.5,0\""), &["is not a parcel"]),
        (with("\"0,99999999999\""), &["is not a parcel", "100000"]),
        (with("\"0,0\", \"2147483647,-2147483648\""), &["more than 100000 parcels from the origin"]),
        (with("\"0,0\", \"9000,0\""), &["span 9001 by 1"]),
        (format!("{{\"scene\": {}", "[".repeat(100_000)), &["line 1"]),
    ] {
        assert_mentions(Manifest::from_json(json.as_bytes()).unwrap_err(), &[&["scene.json"], words].concat());
    }
}
