import { z } from 'zod'

function tidy({ zodSchema, jsonSchema }) {
  // Zod leaves out the default of a value that is preprocessed.
  if (zodSchema instanceof z.ZodDefault) jsonSchema.default = zodSchema.def.defaultValue
  // Every integer has this bound, which tells a reader nothing.
  if (jsonSchema.maximum === Number.MAX_SAFE_INTEGER) delete jsonSchema.maximum
}

/** Describes the file as a person writes it. Draft 7 is the one that TOML editors know best. */
export function jsonSchemaOf(configSchema) {
  return { title: 'pawl.toml', ...z.toJSONSchema(configSchema, { io: 'input', target: 'draft-7', override: tidy }) }
}
