// Turns each schema into TypeScript types and a precompiled validator, so that no command pays for compiling one.
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { Ajv } from 'ajv';
import standaloneCode from 'ajv/dist/standalone/index.js';
import { compile } from 'json-schema-to-typescript';

const schemas = new URL('./', import.meta.url);
const generated = new URL('../src/format/generated/', import.meta.url);
const typedByHand = ['lesson', 'skill', 'cursor-rule', 'config'];

mkdirSync(generated, { recursive: true });
for (const file of readdirSync(schemas).filter((name) => name.endsWith('.schema.json'))) {
  const name = file.replace('.schema.json', '');
  const schema = JSON.parse(readFileSync(new URL(file, schemas), 'utf8'));
  const ajv = new Ajv({
    code: { source: true },
    allowUnionTypes: true,
    allErrors: typedByHand.includes(name),
    coerceTypes: typedByHand.includes(name) && 'array',
  });
  const write = (suffix, text) => writeFileSync(new URL(`${name}${suffix}`, generated), text);
  const types = await compile(structuredClone(schema), name, {
    additionalProperties: false,
    ignoreMinAndMaxItems: true,
  });
  write('.ts', types);
  write('.validate.cjs', standaloneCode(ajv, ajv.compile(schema)));
  write(
    '.validate.d.cts',
    `import type { ValidateFunction } from 'ajv';
import type { ${schema.title} } from './${name}.ts';
declare const validate: ValidateFunction<${schema.title}>;
export = validate;
`,
  );
}
