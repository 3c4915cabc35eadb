// What Cargo knows of Metes and its dependencies.
const { execFileSync } = require('node:child_process')

/**
 * @typedef {object} Crate
 * @property {string} name
 * @property {string} version
 * @property {string} description
 * @property {string} license
 * @property {string[]} keywords
 * @property {string[]} authors
 * @property {string} manifest_path
 */

/** @type {(...args: string[]) => string} */
const cargo = (...args) => execFileSync('cargo', [...args, '--locked'], { encoding: 'utf8', maxBuffer: 1 << 28 })

/** @type {(...flags: string[]) => Crate[]} */
const crates = (...flags) => JSON.parse(cargo('metadata', '--format-version=1', ...flags)).packages

/** @returns {Crate} */
exports.metes = () => crates('--no-deps').filter(({ name }) => name === 'metes')[0]

/**
 * The crates that a workspace member links for a target, itself included.
 * @type {(member: string, target: string) => Crate[]}
 */
exports.linkedCrates = (member, target) => {
  const tree = cargo('tree', '--package', member, '--target', target, '--edges=normal,no-proc-macro', '--prefix=none')
  const linked = new Set(tree.split(/\r?\n/).map((line) => line.split(' ', 2).join(' ')))
  return crates('--filter-platform', target).filter(({ name, version }) => linked.has(`${name} v${version}`))
}
