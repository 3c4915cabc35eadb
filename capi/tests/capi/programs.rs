//! The header and the C# bindings, through real compilers. `tools/test` installs those.

#![cfg(target_os = "linux")]

use std::fmt::Write;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use engine::glam::{DVec3, Vec3};
use engine::host::{Host, HostSettings};
use engine::spatial::{Layers, Ray};
use engine::world::HitTarget;
use engine::{Camera, Folder, MeshChange, Pose, TerrainSettings, Verdict, World};
use metes_testkit::glb::Glb;
use tempfile::{TempDir, tempdir};

use crate::terrain::write_hills;
use crate::{FRAME, SECONDS, join_in_rust};

const WARNINGS: [&str; 5] = ["-Wall", "-Wextra", "-Wpedantic", "-Wconversion", "-Werror"];

fn capi(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// Cargo puts the libraries beside this test.
fn libraries() -> PathBuf {
    std::env::current_exe().unwrap().parent().unwrap().to_owned()
}

fn run(command: &mut Command) -> String {
    let output =
        command.env("LD_LIBRARY_PATH", libraries()).output().unwrap_or_else(|error| panic!("{command:?}: {error}"));
    let [printed, errors] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    assert!(output.status.success(), "{command:?}: {}\n{printed}{errors}", output.status);
    printed
}

/// `link` names the library.
fn compile(folder: &TempDir, source: &Path, link: &[&str]) -> PathBuf {
    let (program, mut cc) = (folder.path().join("program"), Command::new("cc"));
    cc.args(["-std=c99", "-g"]).args(WARNINGS).arg("-I").arg(capi("include")).arg("-I").arg(folder.path());
    run(cc.arg(source).arg("-o").arg(&program).arg("-L").arg(libraries()).args(link).arg("-lpthread"));
    program
}

fn compile_csharp(folder: &TempDir, source: &Path) -> PathBuf {
    let (program, mut mcs) = (folder.path().join("program.exe"), Command::new("mcs"));
    mcs.args(["-unsafe", "-warn:4", "-warnaserror"]).arg(format!("-out:{}", program.display()));
    run(mcs.arg(capi("csharp/Metes.cs")).arg(source));
    program
}

/// The SDK's test scene after half a second of its code, with a large model. Any folders in `METES_SCENES` follow it.
fn scenes(folder: &TempDir) -> Vec<PathBuf> {
    let (built, saved) = (capi("../tests/sdk/scene"), folder.path().join("scene"));
    let mut host = Host::new(HostSettings::default()).unwrap();
    join_in_rust(host.world_mut(), crate::pose(8.0, 8.0));
    let loaded = host.load(Folder::new(&built).unwrap()).unwrap();
    assert!(loaded.script_error.is_none(), "run tests/sdk/build: {loaded:?}");
    for _ in 0..16 {
        host.tick_lockstep(SECONDS);
    }
    let mut state = Vec::new();
    host.world().scene(loaded.id).unwrap().write_state(&mut state);
    fs::create_dir_all(saved.join("models")).unwrap();
    fs::copy(built.join("scene.json"), saved.join("scene.json")).unwrap();
    fs::write(saved.join("main.crdt"), state).unwrap();
    let floor = Glb::of_boxes(&[("floor_collider", [-10.0, 0.0, -10.0], [10.0, 1.0, 10.0])]);
    fs::write(saved.join("models/Absent.glb"), floor.to_bytes()).unwrap();
    let more = std::env::var_os("METES_SCENES").map(|folder| fs::read_dir(folder).unwrap());
    [saved].into_iter().chain(more.into_iter().flatten().map(|entry| entry.unwrap().path())).collect()
}

/// What the examples should print.
fn expected_output(folder: &Path, terrain: Option<&Path>) -> String {
    let (mut world, mut replies) = (World::default(), Vec::new());
    let id = world.load_scene(folder).unwrap();
    world.finish_loading();
    let feet = world.scene(id).unwrap().origin() + DVec3::new(8.0, 0.0, 8.0);
    join_in_rust(&mut world, Pose::at(feet).into());
    let camera = Camera { position: feet + DVec3::Y * 1.7, vertical_fov: 1.0, aspect: 1.5, ..Camera::default() };
    world.set_camera(camera).unwrap();
    for _ in 0..32 {
        world.step(FRAME);
        world.collect(id, &mut replies).unwrap();
    }
    let mut text = format!("the scene's code was sent {} bytes\n", replies.len());
    for entity in world.scene(id).unwrap().entities().filter(|entity| entity.verdict() == Verdict::Outside) {
        let [x, _, z] = entity.world_matrix().translation.to_array();
        writeln!(text, "entity {} is outside, at x {x:.2} and z {z:.2}", entity.id()).unwrap();
    }
    let hit = world.raycast(&Ray::new(feet.with_y(100.0), Vec3::NEG_Y, 200.0, Layers::PHYSICS));
    if let Some(HitTarget::Collider { entity, .. }) = hit.map(|hit| hit.target) {
        writeln!(text, "a ray from above hits entity {entity}").unwrap();
    }
    writeln!(text, "the state's hash is {:016x}", world.state_hash()).unwrap();
    if let Some(terrain) = terrain {
        let (terrains, mut changes) = (world.terrains_mut(), Vec::new());
        terrains.add(TerrainSettings::load(terrain).unwrap()).unwrap();
        terrains.settle();
        terrains.take_mesh_changes(&mut changes);
        let vertices = changes.iter().map(|change| match change {
            MeshChange::Upload(_, mesh) => mesh.vertices.len(),
            MeshChange::Release(_) => 0,
        });
        writeln!(text, "the terrain has {} vertices", vertices.sum::<usize>()).unwrap();
    }
    text
}

/// Each language rounds the last digit in its own way.
fn assert_prints(command: &mut Command, scene: &Path, terrain: Option<&Path>) {
    let (found, expected) = (run(command.arg(scene).args(terrain)), expected_output(scene, terrain));
    let [ours, theirs] = [&found, &expected].map(|text| Vec::from_iter(text.split_whitespace()));
    let is_near = |a: &str, b: &str| matches!([a, b].map(str::parse::<f64>), [Ok(a), Ok(b)] if (a - b).abs() < 0.011);
    let is_same = ours.len() == theirs.len() && ours.iter().zip(theirs).all(|(&a, b)| a == b || is_near(a, b));
    assert!(is_same, "{}:\n{found}\nand not\n{expected}", scene.display());
}

#[test]
fn the_c_example_runs_a_real_scene_under_valgrind() {
    let folder = tempdir().unwrap();
    let (program, scene) = (compile(&folder, &capi("examples/host.c"), &["-lmetes"]), &scenes(&folder)[0]);
    assert!(expected_output(scene, None).contains("is outside"));
    let flags =
        ["--quiet", "--error-exitcode=9", "--leak-check=full", "--errors-for-leak-kinds=definite", "--fair-sched=yes"];
    assert_prints(Command::new("valgrind").args(flags).arg(program), scene, Some(&write_hills(&folder)));
}

#[test]
fn the_c_example_links_statically_and_runs_real_scenes_under_sanitizers() {
    let folder = tempdir().unwrap();
    let link = ["-fsanitize=address,undefined", "-fno-sanitize-recover=all", "-l:libmetes.a", "-ldl", "-lm", "-Wl,-S"];
    let program = compile(&folder, &capi("examples/host.c"), &link);
    scenes(&folder)
        .iter()
        .for_each(|scene| assert_prints(&mut Command::new(&program), scene, Some(&write_hills(&folder))));
}

#[test]
fn the_csharp_example_runs_real_scenes() {
    let folder = tempdir().unwrap();
    let program = compile_csharp(&folder, &capi("examples/Host.cs"));
    scenes(&folder).iter().for_each(|scene| assert_prints(Command::new("mono").arg(&program), scene, None));
}

#[test]
fn the_shared_threads_start_once_and_serve_any_thread() {
    run(&mut Command::new(compile(&tempdir().unwrap(), &capi("tests/capi/threads.c"), &["-lmetes"])));
}

/// The header less its comments and directives, split at semicolons.
fn declarations() -> Vec<String> {
    let header = fs::read_to_string(capi("include/metes.h")).unwrap();
    let code =
        header.lines().map(str::trim).filter(|line| !line.starts_with(['/', '#']) && !line.starts_with("extern"));
    Vec::from_iter(code).join(" ").split(';').map(|it| it.trim().to_owned()).collect()
}

/// Splits a declaration such as `const char *path` before its name.
fn split_name(declaration: &str) -> (&str, &str) {
    let (kind, name) = declaration.split_at(declaration.rfind([' ', '*']).unwrap() + 1);
    (kind.trim(), name.split('[').next().unwrap())
}

#[test]
fn every_function_refuses_each_null_pointer_and_each_stale_or_wrong_handle() {
    let may_be_null = [
        "metes_world_create settings",
        "metes_request_fail cause",
        "metes_input_set_button target",
        "metes_land_test matrices",
    ];
    let (mut calls, mut functions) = (String::new(), 0);
    for declaration in declarations() {
        let Some((function, parameters)) = declaration.strip_prefix("MetesStatus ").and_then(|it| it.split_once('('))
        else {
            continue;
        };
        let parameters = Vec::from_iter(parameters.trim_end_matches(')').split(',').map(split_name));
        let mut wrongs = Vec::new();
        let arguments = Vec::from_iter(parameters.iter().enumerate().map(|(index, &(kind, name))| match kind {
            "MetesWorld" | "MetesScene" | "MetesPlayer" | "MetesTerrain" | "MetesMesh" | "MetesLand"
            | "MetesRequest" => {
                let other = if name == "land" { "it.world" } else { "it.land" };
                wrongs.extend(["0", other].map(|wrong| (index, wrong.to_owned(), "WRONG_HANDLE")));
                wrongs.push((index, format!("stale.{name}"), "STALE_HANDLE"));
                format!("it.{name}")
            }
            "MetesFileCallback" => "has_no_files".to_owned(),
            "void *" => "NULL".to_owned(),
            _ if kind.ends_with('*') => {
                if !may_be_null.contains(&&*format!("{function} {name}")) {
                    wrongs.push((index, "NULL".to_owned(), "NULL"));
                }
                format!("(void *)zeros[{index}]")
            }
            _ => "1".to_owned(),
        }));
        let call = |arguments: &[String]| format!("{function}({})", arguments.join(", "));
        // The call with nothing wrong goes last, since it may remove what the handles name.
        writeln!(calls, "{{ Handles it = {{0}}; set_up(&it); MetesStatus found[32] = {{0}}; (void)found;").unwrap();
        let mut checks = String::new();
        for (number, (index, wrong, status)) in wrongs.into_iter().enumerate() {
            let mut arguments = arguments.clone();
            arguments[index] = wrong;
            writeln!(calls, "found[{number}] = TRY({});", call(&arguments)).unwrap();
            writeln!(checks, "expect({:?}, found[{number}], METES_ERROR_{status}, last);", call(&arguments)).unwrap();
        }
        let last =
            format!("const MetesStatus last = TRY({}); expect({function:?}, last, last, last);", call(&arguments));
        writeln!(calls, "{last}\n{checks}tear_down(&it); }}").unwrap();
        functions += 1;
    }
    assert!(functions > 60, "only {functions} functions were found");
    let folder = tempdir().unwrap();
    fs::write(folder.path().join("calls.inc"), calls).unwrap();
    run(&mut Command::new(compile(&folder, &capi("tests/capi/misuse.c"), &["-lmetes"])));
}

/// It builds the C side as C++, which also shows that the header's functions link from there.
#[test]
fn every_struct_is_blittable_and_is_laid_out_in_csharp_as_in_cpp() {
    let (mut cpp, mut csharp, mut owner) = (String::new(), String::new(), None);
    for declaration in declarations() {
        assert!(!declaration.split([' ', '(']).any(|word| ["bool", "long", "size_t"].contains(&word)), "{declaration}");
        if let Some(name) = declaration.strip_prefix("typedef struct ").and_then(|it| it.split(' ').next()) {
            writeln!(cpp, "printf(\"{name} %zu\\n\", sizeof({name}));").unwrap();
            // Only a blittable struct can be pinned.
            writeln!(csharp, "GCHandle.Alloc(new {name}(), GCHandleType.Pinned).Free();").unwrap();
            writeln!(csharp, "Console.WriteLine(\"{name} \" + sizeof({name}));").unwrap();
            owner = Some(name.to_owned());
        }
        owner = owner.filter(|_| !declaration.starts_with('}'));
        if let Some(owner) = &owner {
            let field = split_name(&declaration).1;
            writeln!(cpp, "printf(\"{field} %zu\\n\", offsetof({owner}, {field}));").unwrap();
            writeln!(csharp, "Console.WriteLine(\"{field} \" + Marshal.OffsetOf<{owner}>(\"{field}\"));").unwrap();
        }
    }
    let folder = tempdir().unwrap();
    let [cpp_file, csharp_file, program] = ["layout.cpp", "Layout.cs", "layout"].map(|name| folder.path().join(name));
    let includes = "#include <stddef.h>\n#include <stdio.h>\n#include \"metes.h\"";
    fs::write(
        &cpp_file,
        format!("{includes}\nint main() {{ {cpp} return metes_abi_version() != METES_ABI_VERSION; }}"),
    )
    .unwrap();
    let usings = "using System; using System.Runtime.InteropServices; using Metes;";
    let links = "Marshal.PrelinkAll(typeof(Native));";
    fs::write(&csharp_file, format!("{usings} static unsafe class P {{ static void Main() {{ {links} {csharp} }} }}"))
        .unwrap();
    let mut compiler = Command::new("c++");
    compiler.arg("-std=c++11").args(WARNINGS).arg("-I").arg(capi("include")).arg(cpp_file).arg("-o").arg(&program);
    run(compiler.arg("-L").arg(libraries()).arg("-lmetes"));
    let layout = run(&mut Command::new(program));
    assert!(layout.contains(&format!("MetesSceneFrame {}\n", size_of::<metes::MetesSceneFrame>())), "{layout}");
    assert_eq!(run(Command::new("mono").arg(compile_csharp(&folder, &csharp_file))), layout);
}
