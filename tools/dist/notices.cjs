// usage: node notices.cjs MEMBER TARGET
// Prints the licences of all that a workspace member's binary holds. A text that several crates share is printed once.
const { readFileSync, readdirSync } = require('node:fs')
const { dirname, join } = require('node:path')
const { linkedCrates } = require('./cargo.cjs')

/** @typedef {import('./cargo.cjs').Crate} Crate */

const LICENCE_FILE = /(^|[-_.])((un)?licen[cs]e|copying|copyright|notice|ofl)(?!.*\.(rs|c|h|toml|py|sh)$)/i
const NOT_BUILT = ['benches', 'examples', 'node_modules', 'target', 'tests']

/** @type {(file: string) => string} */
const read = (file) => readFileSync(file, 'utf8').replaceAll('\r', '').replace(/^\n+/, '').trimEnd()

/** @type {(folder: string) => string[]} */
const licencesBelow = (folder) =>
  readdirSync(folder, { withFileTypes: true }).flatMap((entry) => {
    const path = join(folder, entry.name)
    if (entry.isDirectory()) return NOT_BUILT.includes(entry.name) ? [] : licencesBelow(path)
    return LICENCE_FILE.test(entry.name) ? [read(path)] : []
  })

/**
 * The standard text of the licence that a crate names, for a crate that has no file of its own.
 * @param {Pick<Crate, 'name' | 'license' | 'authors'>} crate
 * @returns {string}
 */
function standardText({ name, license, authors }) {
  const choices = license.split(/ OR |\//)
  if (choices.includes('Apache-2.0')) return read('LICENSE-APACHE')
  if (!choices.includes('MIT')) throw new Error(`${name} has no licence file, and there is no text here for ${license}`)
  return read('LICENSE-MIT').replace(/^Copyright.*/m, () => `Copyright (c) ${authors.join(', ') || `the authors of ${name}`}`)
}

/** @type {(crate: Crate) => string[]} */
function textsOf(crate) {
  const folder = dirname(crate.manifest_path)
  // Metes's own licences go beside this text. Only the data that it embeds belongs here.
  if (/^metes(-|$)/.test(crate.name)) return licencesBelow(join(folder, 'src'))
  const found = licencesBelow(folder)
  const hasOwn = readdirSync(folder).some((name) => LICENCE_FILE.test(name))
  return hasOwn && found.length > 0 ? found : [standardText(crate), ...found]
}

const [member, target] = process.argv.slice(2)
const users = new Map([[read('LICENSE-APACHE'), ['The Rust standard library (MIT OR Apache-2.0)']]])
for (const crate of linkedCrates(member, target)) {
  const user = crate.name === 'metes' ? 'Data that Metes embeds' : `${crate.name} ${crate.version} (${crate.license})`
  for (const text of new Set(textsOf(crate))) users.set(text, [...(users.get(text) ?? []), user])
}
console.log(`This build of Metes, for ${target}, holds the work of others. Each text below applies to the names above it.`)
for (const [text, names] of users) console.log(`\n${'='.repeat(80)}\n${names.join('\n')}\n${'-'.repeat(80)}\n${text}`)
