import configSchema from '../../../schemas/config.schema.json' with { type: 'json' };
import type { SelectionSettings } from '../../match/select.ts';

/** The catalogue cannot read a visitor's settings. */
export const DEFAULT_SETTINGS = Object.fromEntries(
  Object.entries(configSchema.properties).map(([name, schema]) => [name, 'default' in schema && schema.default]),
) as SelectionSettings;
