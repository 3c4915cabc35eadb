// A scene that needs no build. It throws if the host does not behave as it does on every platform.
/* global console */

const expect = (found, wanted) => {
  if (found !== wanted) throw new Error(`${found} should be ${wanted}`)
}

exports.onStart = () => {
  const noon = Date.UTC(2020, 5, 1, 12)
  expect(new Date(noon).getHours(), 12)
  expect(new Date(noon).getTimezoneOffset(), 0)
  expect(new Date(noon).setHours(13), noon + 3600000)
  expect(String(new Date(noon)), 'Mon Jun 01 2020 12:00:00 GMT+0000')
  expect(new Date(noon).toLocaleTimeString(), '12:00:00 PM')
  expect(new Date(2020, 5, 1, 12).getTime(), noon)
  expect(Date.parse('2020-06-01'), noon - 12 * 3600000)
  for (const text of ['2020-06-01T12:00', '2020-06-01T12:00:00.000Z', '2020-06-01T14:00+02:00', 'June 1, 2020 12:00', 'Jun 1 2020 8:00 EDT', 'Jun 1 2020 1:00 PM +0100']) {
    expect(Date.parse(text), noon)
    expect(new Date(text).getTime(), noon)
  }
  expect(String(new Date(NaN)), 'Invalid Date')

  const recurse = () => [0].map(recurse)
  try {
    recurse()
  } catch (error) {
    expect(error.name, 'RangeError')
  }
  console.log('the host is as expected')
}
exports.onUpdate = () => {}
