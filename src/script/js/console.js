// The console, and how values and errors become text.
/* global native, config */
/* exported describe, report */

const MAX_TEXT = 16384

/**
 * A replacer for what JSON would drop or refuse.
 * @type {(ancestors: unknown[]) => (this: unknown, key: string, value: unknown) => unknown}
 */
const readable = (ancestors) =>
  function (_key, value) {
    if (value instanceof Error || typeof value === 'bigint' || (typeof value === 'number' && !isFinite(value))) return String(value)
    if (typeof value !== 'object' || value === null) return value
    ancestors.length = ancestors.lastIndexOf(this) + 1
    if (ancestors.includes(value)) return '[circular]'
    const shown = value instanceof Map || value instanceof Set ? [...value] : value
    ancestors.push(value, shown)
    return shown
  }

/** @type {(value: unknown) => string} */
function describe(value) {
  try {
    if (value instanceof Error) {
      // The host's own frames mean nothing to a creator.
      const frames = String(value.stack ?? '').split('\n').filter((line) => line && !line.includes('(metes:'))
      const unwrapped = frames.map((line) => line.replace(/(?<=:1:)\d+(?=\)?$)/, (column) => String(Math.max(Number(column) - config.wrapperLength, 1))))
      return [String(value), ...unwrapped.map((line) => native.translate(line.toWellFormed()))].join('\n')
    }
    return typeof value === 'object' && value !== null ? (JSON.stringify(value, readable([])) ?? String(value)) : String(value)
  } catch {
    return '[a value that cannot be shown]'
  }
}

/** @type {(kind: Kind, values: unknown[]) => void} */
function report(kind, values) {
  // The SDK catches what escapes a scene's main function and only logs it, so this is where recursion shows.
  const overflowed = kind !== 'log' && values.some((it) => it instanceof RangeError && it.message.startsWith('Maximum call stack'))
  const text = values.map((value) => describe(value).slice(0, MAX_TEXT)).join(' ')
  native.tell(overflowed ? 'overflow' : kind, text.slice(0, MAX_TEXT).toWellFormed())
}

const log = (/** @type {unknown[]} */ ...values) => report('log', values)
const error = (/** @type {unknown[]} */ ...values) => report('error', values)
const assert = (/** @type {unknown} */ holds, /** @type {unknown[]} */ ...values) => void (holds || error('Assertion failed', ...values))
const logging = ['log', 'info', 'debug', 'warn', 'trace', 'dir', 'table', 'group', 'groupCollapsed'].map((name) => [name, log])
const silent = ['groupEnd', 'time', 'timeLog', 'timeEnd', 'count', 'countReset', 'clear'].map((name) => [name, () => {}])
Object.assign(globalThis, { console: { ...Object.fromEntries([...logging, ...silent]), error, assert } })
