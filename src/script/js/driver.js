// The order of a tick. Each `yield` returns to vm.rs, which runs promises' jobs and then takes the next step.
/* global native, describe, report, reportUnsupported, advanceClock, takeDueTimers, runTimer, timeToNextTimer */
/* global requireSystem, deliverAnswers, holdReplies, isWaitingForHost, setHasMail */

// How long a stage may stay pending, in milliseconds of the scene's clock.
const MAX_WAIT = 60000
const [TOP_LEVEL, START, UPDATE] = [0, 1, 2]

/** @type {{ exports: { onStart?: () => unknown, onUpdate?: (dt: number) => unknown } }} */
const scene = { exports: {} }
/** @type {Function | undefined} */
let wrappedCode
/** @type {Map<unknown, unknown>} */
const unhandled = new Map()

let stage = TOP_LEVEL
let isPending = false
let waited = 0
let secondsSinceUpdate = 0

/** @type {(next: number, dt: number) => Promise<void>} */
async function beginStage(next, dt) {
  stage = next
  isPending = true
  waited = 0
  try {
    await (next === START ? scene.exports.onStart?.() : scene.exports.onUpdate?.(dt))
  } catch (error) {
    report(next === START ? 'start' : 'update', [error])
  }
  isPending = false
}

/** @param {ReturnType<typeof takeDueTimers>} due */
function* runTimers(due) {
  for (const timer of due ?? []) {
    try {
      runTimer(timer)
    } catch (error) {
      report('uncaught', [error])
    }
    yield
  }
}

function reportUnhandled() {
  unhandled.forEach((reason) => report('uncaught', [reason]))
  unhandled.clear()
}

const awaitsTimers = () => isPending && !isWaitingForHost()

/** While the stage awaits only timers, the clock jumps from one to the next. */
function* skipTime() {
  while (awaitsTimers()) {
    const wait = timeToNextTimer()
    // A timer that is always due still costs a millisecond, so that it cannot keep a stage alive for ever.
    if ((waited += Math.max(wait, 1)) > MAX_WAIT) return
    advanceClock(wait)
    yield* runTimers(takeDueTimers(false))
  }
}

/** @param {Function} code */
function* start(code) {
  code.call(scene.exports, scene, scene.exports, requireSystem)
  yield
  yield* runTimers(takeDueTimers(true))
  stage = START
  if (typeof scene.exports?.onUpdate !== 'function' && typeof scene.exports?.onStart !== 'function') {
    throw new Error('the file exports neither onStart nor onUpdate, so it is not a built SDK7 scene')
  }
  beginStage(START, 0)
  yield
  yield* skipTime()
  yield* runTimers(takeDueTimers(true))
  reportUnhandled()
}

/** @type {(dt: number, answers: Answer[]) => Generator<undefined, void>} */
function* tick(dt, answers) {
  if (wrappedCode) yield* start(wrappedCode)
  wrappedCode = undefined
  // The last update goes on from where it awaited the host, and must end before the next begins.
  if (deliverAnswers(answers)) yield
  advanceClock(1000 * dt)
  secondsSinceUpdate += dt
  let due = takeDueTimers(false)
  if (due) yield* runTimers(due)
  if (awaitsTimers()) yield* skipTime()
  if (isPending) {
    waited += 1000 * dt
  } else {
    holdReplies()
    beginStage(UPDATE, secondsSinceUpdate)
    secondsSinceUpdate = 0
    yield
    if (awaitsTimers()) yield* skipTime()
  }
  if ((due = takeDueTimers(true))) yield* runTimers(due)
  if (unhandled.size) reportUnhandled()
}

const driver = {
  /** @type {(dt: number, answers: Answer[], hasMail: boolean) => () => boolean} */
  tick(dt, answers, hasMail) {
    setHasMail(hasMail)
    const steps = tick(dt, answers)
    return () => !steps.next().done
  },
  get stage() {
    return stage
  },
  get isStuck() {
    return isPending && waited > MAX_WAIT
  },
  describe(/** @type {unknown} */ error) {
    reportUnsupported(error)
    return describe(error).toWellFormed()
  },
  // The host rewrites a bundle to call these three: see host/bundle.rs.
  fatal: (/** @type {unknown} */ error) => report('start', [error]),
  made(/** @type {number} */ entity) {
    try {
      native.made(entity, String(new Error().stack))
    } catch {
      // The scene may have changed what an Error is, and must get its entity all the same.
    }
    return entity
  },
  handler(/** @type {number} */ entity, /** @type {any} */ callback) {
    try {
      native.handler(entity, `${callback.fileName}:${callback.lineNumber}:${callback.columnNumber}`)
    } catch {
      // It need not be a function.
    }
    return callback
  },
  /** @param {Function} code */
  set module(code) {
    wrappedCode = code
  },
  /** @param {[promise: unknown, reason: unknown, isHandled: boolean]} event */
  set rejection(event) {
    if (event[2]) unhandled.delete(event[0])
    else unhandled.set(event[0], event[1])
  }
}
Object.defineProperty(globalThis, '__metes', { value: Object.freeze(driver) })
