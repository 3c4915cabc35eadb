// usage: node manifest.cjs binary PLATFORM | launcher PLATFORM...
// Prints the package.json of one platform's binary, or of the launcher. A platform is in Node's terms, such as win32-x64.
const { version, description, license, keywords } = require('./cargo.cjs').metes()

/** @type {(platform: string) => object} */
function binary(platform) {
  const [os, cpu] = platform.split('-')
  return {
    name: `metes-${platform}`,
    version,
    description: `The ${platform} binary of the package metes`,
    license,
    os: [os],
    cpu: [cpu],
    ...(os === 'linux' && { libc: ['glibc'] }),
    // Yarn would otherwise keep the binary in a zip file, where it cannot run.
    preferUnplugged: true
  }
}

/** @type {(platforms: string[]) => object} */
const launcher = (platforms) => ({
  name: 'metes',
  version,
  description,
  keywords,
  license,
  bin: { metes: 'metes.cjs' },
  engines: { node: '>=18' },
  optionalDependencies: Object.fromEntries(platforms.map((platform) => [`metes-${platform}`, version]))
})

const [kind, ...platforms] = process.argv.slice(2)
console.log(JSON.stringify(kind === 'binary' ? binary(platforms[0]) : launcher(platforms), null, 2))
