// Makes local time UTC. Only Windows has this file, since QuickJS ignores `TZ` there and adds one fixed offset to all dates.
{
  const LocalDate = Date
  const { getTime, setTime } = Date.prototype
  const offset = new Date(0).getTimezoneOffset() * 60_000
  /** The date whose local fields are the UTC fields of `date`. */
  const shifted = (/** @type {Date} */ date) => new LocalDate(getTime.call(date) + offset)

  const methods = /** @type {Record<string, Function>} */ (/** @type {unknown} */ (Date.prototype))
  for (const name of Object.getOwnPropertyNames(methods)) {
    if (!/^[gs]et(?!UTC|Time)|^to(Locale)?(Date|Time)?String$/.test(name)) continue
    const local = methods[name]
    methods[name] = /** @this {Date} */ function (/** @type {unknown[]} */ ...args) {
      const result = local.apply(shifted(this), args)
      if (name.startsWith('set')) return setTime.call(this, result - offset)
      return typeof result === 'string' ? result.replace(/GMT[+-]\d{4}/, 'GMT+0000') : result
    }
  }
  Date.prototype.getTimezoneOffset = function () {
    return Number.isNaN(getTime.call(this)) ? NaN : 0
  }

  const parseLocal = Date.parse
  const parse = (/** @type {unknown} */ value) => {
    const text = `${value}`
    if (/^[+-]?\d{4,6}(-\d\d){0,2}(T|$)/.test(text)) return parseLocal(/T[\d:.,]+$/.test(text) ? `${text}Z` : text)
    // In the other formats, a zone in the text replaces this one.
    return parseLocal(`UTC ${text}`)
  }
  /** @type {(args: unknown[]) => unknown[]} */
  const inUtc = (args) => {
    if (args.length > 1) return [Reflect.apply(LocalDate.UTC, undefined, args)]
    return typeof args[0] === 'string' ? [parse(args[0])] : args
  }
  globalThis.Date = new Proxy(Object.assign(Date, { parse }), {
    construct: (target, args, newTarget) => Reflect.construct(target, inUtc(args), newTarget)
  })
}
