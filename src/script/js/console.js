// The console, and how values and errors become text.
/* global native */
/* exported describe, report, reportUnsupported */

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
      while (frames.at(-1)?.endsWith('(native)')) frames.pop()
      return [String(value), ...frames.map((line) => native.translate(line.toWellFormed()))].join('\n')
    }
    return typeof value === 'object' && value !== null ? (JSON.stringify(value, readable([])) ?? String(value)) : String(value)
  } catch {
    return '[a value that cannot be shown]'
  }
}

// What the official client has and Metes lacks, as the errors of code that needs it name it.
const UNSUPPORTED = /^(Intl|WebAssembly) is not defined|^Cannot find module '(buffer|long)'/

/** @type {(value: unknown) => void} */
function reportUnsupported(value) {
  const found = value instanceof Error && UNSUPPORTED.exec(value.message)
  if (found) native.notify('unsupported', found[1] ?? found[2])
}

/**
 * Fills in `%s` and the like in the first value, as browsers do, and joins the rest to it.
 * @type {(values: unknown[]) => string}
 */
function format(values) {
  const texts = values.map((value) => describe(value).slice(0, MAX_TEXT))
  if (typeof values[0] !== 'string' || values.length < 2) return texts.join(' ')
  let next = 1
  const head = texts[0].replace(/%[sdifoOjc%]/g, (mark) => {
    if (mark === '%%') return '%'
    if (next === texts.length) return mark
    const text = texts[next++]
    if (mark === '%d' || mark === '%i') return String(Math.trunc(parseFloat(text)))
    return mark === '%f' ? String(parseFloat(text)) : mark === '%c' ? '' : text
  })
  return [head, ...texts.slice(next)].join(' ')
}

/** @type {(kind: Kind, values: unknown[]) => void} */
function report(kind, values) {
  // An error that the scene catches and logs is one that it has dealt with.
  if (kind !== 'log' && kind !== 'error') {
    values.forEach(reportUnsupported)
    if (values.some((it) => it instanceof RangeError && it.message.startsWith('Maximum call stack'))) kind = 'overflow'
  }
  native.notify(kind, format(values).slice(0, MAX_TEXT).toWellFormed())
}

/**
 * React's development build gives its warnings to `console.error`, from `printWarning`, most with a stack as `%s`.
 * @type {(first: unknown) => boolean}
 */
const isReactWarning = (first) =>
  typeof first === 'string' && first.startsWith('Warning: ') && (first.endsWith('%s') || /\bprintWarning\d* /.test(String(new Error().stack)))

const log = (/** @type {unknown[]} */ ...values) => report('log', values)
const error = (/** @type {unknown[]} */ ...values) => report(isReactWarning(values[0]) ? 'log' : 'error', values)
const assert = (/** @type {unknown} */ holds, /** @type {unknown[]} */ ...values) => void (holds || error('Assertion failed', ...values))
const logging = ['log', 'info', 'debug', 'warn', 'warning', 'trace', 'dir', 'table', 'group', 'groupCollapsed'].map((name) => [name, log])
const silent = ['groupEnd', 'time', 'timeLog', 'timeEnd', 'count', 'countReset', 'clear'].map((name) => [name, () => {}])
Object.assign(globalThis, { console: { ...Object.fromEntries([...logging, ...silent]), error, assert } })
