// The script that gives scenes UTC on Windows, run on Linux with QuickJS nine hours ahead whatever `TZ` says.
const fs = require('node:fs')
const path = require('node:path')
const { test } = require('node:test')
const { binary, expect, newFolder, root } = require('./common.cjs')

const NINE_HOURS_AHEAD = `#include <time.h>
struct tm *localtime_r(const time_t *time, struct tm *out) {
  time_t local = *time + 9 * 3600;
  gmtime_r(&local, out);
  out->tm_gmtoff = 9 * 3600;
  return out;
}`

test('local time is UTC in a zone that cannot be changed', () => {
  const cwd = newFolder()
  expect(0, [], ['cc', '-shared', '-fPIC', '-o', 'zone.so', '-x', 'c', '-'], { cwd, input: NINE_HOURS_AHEAD })
  fs.cpSync(path.join(__dirname, 'scene'), cwd, { recursive: true })
  const check = (status, words) => expect(status, [words], [binary, 'check', '--log', '--frames', '1'], { cwd, env: { LD_PRELOAD: './zone.so' } })
  check(2, '21 should be 12')
  fs.appendFileSync(path.join(cwd, 'index.js'), fs.readFileSync(path.join(root, 'src/script/js/utc.js')))
  check(0, 'the host is as expected')
})
