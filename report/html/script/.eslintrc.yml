# The scripts are joined into one. Each names what it takes from the others, and what it gives.
root: true
extends: eslint:recommended
env: {browser: true, es6: true}
parserOptions: {ecmaVersion: 2019}
rules:
  curly: error
  eqeqeq: error
  indent: [error, 4]
  max-len: [error, 100]
  max-lines-per-function: [error, 50]
  no-eval: error
  no-shadow: error
  no-var: error
  prefer-const: error
  quotes: [error, single]
  semi: error
  # Users' text must never be read as markup.
  no-restricted-properties:
    [error, {property: innerHTML}, {property: outerHTML}, {property: insertAdjacentHTML}]
