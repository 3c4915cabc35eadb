// Paths are from the project's root, where `tools/lint` runs this.
const js = require('@eslint/js')
const { configs } = require('typescript-eslint')

module.exports = [
  js.configs.recommended,
  ...configs.recommended.map((config) => ({ ...config, files: ['**/*.{ts,tsx}'] })),
  // The toolchain compiles JSX to calls of this name.
  { files: ['**/*.tsx'], languageOptions: { parserOptions: { jsxPragma: 'ReactEcs' } } },
  { files: ['**/*.cjs'], languageOptions: { globals: { __dirname: 'readonly', Buffer: 'readonly', console: 'readonly', process: 'readonly' } } },
  { files: ['src/bin/metes/demo/*.js', 'tests/package/scene/*.js'], languageOptions: { sourceType: 'commonjs' } },
  { files: ['src/script/js/*.js'], languageOptions: { sourceType: 'script' } }
]
