#!/usr/bin/env node
// Runs the binary from this platform's package, and ends as it does.
const { spawn } = require('node:child_process')
const { constants } = require('node:os')

/** @type {{ version: string, optionalDependencies: Record<string, string> }} */
// @ts-expect-error: tools/package writes it.
const { version, optionalDependencies } = require('./package.json')

const PLATFORM = `${process.platform}-${process.arch}`
const PACKAGE = `metes-${PLATFORM}`
const IS_WINDOWS = process.platform === 'win32'
const FROM_SOURCE = "To build Metes for this machine, run `cargo install --locked --path .` in Metes's source. That needs Rust."
const COULD_NOT_DO_THE_JOB = 2

/** @type {(...lines: string[]) => never} */
const fail = (...lines) => {
  console.error(`metes: ${lines.join('\n       ')}`)
  process.exit(COULD_NOT_DO_THE_JOB)
}

/** @returns {string} */
function findBinary() {
  const file = `${PACKAGE}-${version}.tgz`
  /** @type {string} */
  let installed
  try {
    installed = require(`${PACKAGE}/package.json`).version
  } catch {
    const platforms = Object.keys(optionalDependencies).map((name) => name.replace('metes-', ''))
    if (!platforms.includes(PLATFORM)) fail(`there is no binary for ${PLATFORM}, only for ${platforms.join(', ')}.`, FROM_SOURCE)
    fail(
      `the binary's package, ${PACKAGE}, is not installed.`,
      `Install ${file} together with metes-${version}.tgz, and without --omit=optional.`,
      ...(process.platform === 'linux' ? [`The binary needs glibc, which Alpine does not have. ${FROM_SOURCE}`] : [])
    )
  }
  if (installed !== version) fail(`metes is version ${version}, but ${PACKAGE} is ${installed}. Install ${file}.`)
  return require.resolve(`${PACKAGE}/bin/metes${IS_WINDOWS ? '.exe' : ''}`)
}

const binary = findBinary()
/** @type {NodeJS.Signals[]} */
const signals = IS_WINDOWS ? ['SIGINT', 'SIGBREAK'] : ['SIGINT', 'SIGTERM', 'SIGHUP', 'SIGQUIT']
// These come first, so that no signal can end the launcher alone. A Windows console signals the binary itself.
for (const signal of signals) process.on(signal, () => IS_WINDOWS || child.kill(signal))

const child = spawn(binary, process.argv.slice(2), { stdio: 'inherit' })
child.on('error', (error) => fail(`could not start ${binary}: ${error.message}`, FROM_SOURCE))
child.on('exit', (code, signal) => {
  if (signal === null) process.exit(code ?? COULD_NOT_DO_THE_JOB)
  // A shell stops a script only if the command died of the signal. Node ignores some signals, so it may get to exit.
  process.exitCode = 128 + constants.signals[signal]
  process.removeAllListeners(signal)
  process.kill(process.pid, signal)
})
