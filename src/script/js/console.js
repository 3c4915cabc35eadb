// The console, and how values and errors become text.
/* global native */
/* exported describe, report */

const MAX_TEXT = 16384

/** @type {(value: unknown) => string} */
function describe(value) {
  try {
    if (value instanceof Error) {
      // The host's own frames mean nothing to a creator.
      const frames = String(value.stack ?? '').split('\n').filter((line) => line && !line.includes('(metes:'))
      return [String(value), ...frames].join('\n')
    }
    return typeof value === 'object' && value !== null ? (JSON.stringify(value) ?? String(value)) : String(value)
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
Object.assign(globalThis, { console: { log, info: log, debug: log, warn: log, trace: log, error } })
