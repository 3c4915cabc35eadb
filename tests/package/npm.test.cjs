// What tools/package writes, installed as a user installs it: outside the checkout, with no Rust and no registry.
const assert = require('node:assert/strict')
const { spawn } = require('node:child_process')
const { once } = require('node:events')
const fs = require('node:fs')
const path = require('node:path')
const { test } = require('node:test')
const { binary, copyScene, expect, fakeBinary, newFolder, root } = require('./common.cjs')

const PLATFORM = `${process.platform}-${process.arch}`
const FAULT = ['0.50 m past the east border', 'made at src/index.ts:5']
const version = expect(0, [], [binary, '--version']).trim().split(' ')[1]

// This PATH has these programs alone.
const programs = newFolder()
for (const name of ['node', 'npm', 'npx', 'sh']) {
  fs.symlinkSync(expect(0, [], ['sh', '-c', `command -v ${name}`]).trim(), path.join(programs, name))
}
const env = { PATH: programs, HOME: newFolder(), npm_config_offline: 'true', npm_config_audit: 'false' }

const pack = (out, ...flags) => expect(0, [], [path.join(root, 'tools/package'), '--out', out, ...flags])
const packagesIn = (folder) => fs.readdirSync(folder).filter((name) => name.endsWith('.tgz')).map((name) => path.join(folder, name))

function install(files) {
  const cwd = newFolder()
  fs.writeFileSync(path.join(cwd, 'package.json'), '{}')
  expect(0, [], ['npm', 'install', '--save-optional', ...files], { cwd, env })
  return { cwd, env }
}

const real = newFolder()
pack(real, '--binary', binary)

// A release has packages for other platforms too.
const fake = newFolder()
const echo = fakeBinary(`
  const [command, ...rest] = process.argv.slice(2)
  console.log(JSON.stringify([process.pid, ...rest]))
  if (command === 'wait') setTimeout(() => {}, 60000)
  else if (command === 'cat') process.stdin.pipe(process.stdout)
  else if (command.startsWith('SIG')) process.kill(process.pid, command)
  else process.exitCode = Number(command)`)
pack(fake, '--binary', echo, '--target', 'aarch64-pc-windows-msvc')
const foreign = newFolder()
fs.cpSync(fake, foreign, { recursive: true })
pack(fake, '--binary', echo)
const launcherIn = ({ cwd }) => path.join(cwd, 'node_modules/.bin/metes')

test('npx checks a real scene in a project', () => {
  const project = install(packagesIn(real))
  copyScene(project.cwd)
  expect(1, FAULT, ['npx', 'metes', 'check'], project)
  expect(0, [], ['npm', 'ci'], project)
  expect(0, [`metes ${version}`], ['npx', '--no-install', 'metes', '--version'], project)
  for (const name of ['metes', `metes-${PLATFORM}`]) {
    const folder = path.join(project.cwd, 'node_modules', name)
    assert.equal(require(path.join(folder, 'package.json')).scripts, undefined)
    for (const licence of ['LICENSE-APACHE', 'LICENSE-MIT']) assert.ok(fs.existsSync(path.join(folder, licence)))
  }
  const notices = fs.readFileSync(path.join(project.cwd, `node_modules/metes-${PLATFORM}/THIRD-PARTY.txt`), 'utf8')
  for (const word of ['Fabrice Bellard', '\nglam ', '\ndraco-core ', 'Mees Delzenne']) assert.ok(notices.includes(word), word)
  assert.ok(!notices.includes('\nproptest '))
})

test('a global install checks a real scene', () => {
  const [prefix, cwd] = [newFolder(), newFolder()]
  expect(0, [], ['npm', 'install', '--global', '--prefix', prefix, ...packagesIn(real)], { cwd, env })
  copyScene(cwd)
  expect(1, FAULT, [path.join(prefix, 'bin/metes'), 'check'], { cwd, env })
})

test('a global install needs only its own platform of a release', () => {
  const prefix = newFolder()
  const files = packagesIn(fake).filter((file) => !file.includes('win32'))
  expect(0, [], ['npm', 'install', '--global', '--prefix', prefix, ...files], { cwd: prefix, env })
  expect(7, [], [path.join(prefix, 'bin/metes'), '7'], { env })
})

test('the archive checks a real scene', () => {
  const [cwd, name] = [newFolder(), `metes-${version}-${PLATFORM}`]
  expect(0, [], ['tar', '-xzf', path.join(real, `${name}.tar.gz`)], { cwd })
  for (const file of ['LICENSE-MIT', 'THIRD-PARTY.txt', 'docs/cli.md']) assert.ok(fs.existsSync(path.join(cwd, name, file)))
  copyScene(path.join(cwd, 'scene'))
  expect(1, FAULT, [path.join(cwd, name, 'metes'), 'check', 'scene'], { cwd, env })
})

test("the C library's archive has its header, and the notices of the library alone", () => {
  const [built, cwd, name] = [newFolder(), newFolder(), `libmetes-${version}-darwin-arm64`]
  for (const file of ['libmetes.a', 'libmetes.dylib']) fs.writeFileSync(path.join(built, file), '')
  pack(cwd, '--library', built, '--target', 'aarch64-apple-darwin')
  const files = ['include/metes.h', 'lib/libmetes.a', 'lib/libmetes.dylib', 'csharp/Metes.cs', 'examples/host.c', 'LICENSE-MIT']
  expect(0, files.map((file) => `${name}/${file}`), ['tar', '-tzf', `${name}.tar.gz`], { cwd })
  assert.doesNotMatch(expect(0, ['\nglam '], ['tar', '-xOzf', `${name}.tar.gz`, `${name}/THIRD-PARTY.txt`], { cwd }), /rquickjs|winit/)
})

test('the launcher passes on arguments, input and exit codes', () => {
  const project = install(packagesIn(fake))
  assert.deepEqual(fs.readdirSync(path.join(project.cwd, 'node_modules')).filter((name) => name.startsWith('metes-')), [`metes-${PLATFORM}`])
  expect(0, [], ['npm', 'ci'], project)
  const words = ['two words', '', '"$HOME"', '*', 'é', '--', '--help']
  for (const code of [0, 1, 2]) {
    assert.deepEqual(JSON.parse(expect(code, [], [launcherIn(project), String(code), ...words], project)).slice(1), words)
  }
  expect(0, ['typed'], [launcherIn(project), 'cat'], { ...project, input: 'typed' })
})

test('the launcher passes on signals, both ways', async () => {
  const project = install(packagesIn(fake))
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) {
    const launcher = spawn(launcherIn(project), ['wait'], project)
    const [pid] = JSON.parse(await once(launcher.stdout, 'data'))
    launcher.kill(signal)
    assert.deepEqual(await once(launcher, 'exit'), [null, signal])
    assert.throws(() => process.kill(pid, 0), { code: 'ESRCH' })
  }
  assert.deepEqual(await once(spawn(launcherIn(project), ['SIGKILL'], project), 'exit'), [null, 'SIGKILL'])
})

test('the launcher says what to do without a binary', () => {
  const elsewhere = install(packagesIn(foreign))
  expect(2, [`there is no binary for ${PLATFORM}, only for win32-arm64`, 'cargo install'], [launcherIn(elsewhere)], elsewhere)

  const project = install(packagesIn(fake))
  const folder = path.join(project.cwd, `node_modules/metes-${PLATFORM}`)
  fs.chmodSync(path.join(folder, 'bin/metes'), 0o644)
  expect(2, ['could not start', 'EACCES'], [launcherIn(project)], project)
  fs.writeFileSync(path.join(folder, 'package.json'), '{"version": "0.0.1"}')
  expect(2, [`metes is version ${version}, but metes-${PLATFORM} is 0.0.1`], [launcherIn(project)], project)
  fs.rmSync(folder, { recursive: true })
  expect(2, [`Install metes-${PLATFORM}-${version}.tgz`], [launcherIn(project)], project)
})

test('bad flags are refused', () => {
  const refuses = (words, ...flags) => expect(2, [words], [path.join(root, 'tools/package'), '--out', newFolder(), ...flags])
  refuses('there is no flag --publish', '--publish')
  refuses('--binary needs a value', '--binary')
  refuses('there is no file', '--binary', 'missing')
  refuses('not for x86_64-unknown-freebsd', '--binary', echo, '--target', 'x86_64-unknown-freebsd')
  refuses('needs one of them', '--target', 'aarch64-apple-darwin')
  refuses("no platform's package", '--launcher')
})
