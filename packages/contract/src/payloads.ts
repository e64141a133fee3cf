// Where an answer holds a payload follows from its schema. A field of any JSON counts as one unless it is marked
// otherwise, so a new field is hidden from those who may not read payloads before anyone has thought of them.
import { z } from 'zod';

const marks = z.registry<{ isPayload: boolean }>();

function marked<Schema extends z.ZodType>(schema: Schema, isPayload: boolean): Schema {
  marks.add(schema as z.ZodType, { isPayload });
  return schema;
}

/** For text that holds a payload, a response or their headers. */
export const payload = <Schema extends z.ZodType>(schema: Schema): Schema => marked(schema, true);

/** For any JSON that configures something, such as a template. */
export const notPayload = <Schema extends z.ZodType>(schema: Schema): Schema => marked(schema, false);

export interface PayloadPlaces {
  /** The object's own fields that hold one. */
  fields: string[];
  /** Its fields whose objects, or lists of objects, have some. */
  within: [field: string, places: PayloadPlaces][];
}

/** True if the whole value counts as a payload. */
function search(schema: z.core.$ZodType): PayloadPlaces | boolean {
  const mark = marks.get(schema);
  if (mark) return mark.isPayload;
  if (schema instanceof z.ZodOptional || schema instanceof z.ZodNullable) return search(schema.unwrap());
  if (schema instanceof z.ZodArray) return search(schema.element);
  if (schema instanceof z.ZodRecord) return search(schema.valueType) !== false;
  if (schema instanceof z.ZodUnion) return schema.options.some((option) => search(option) !== false);
  if (!(schema instanceof z.ZodObject)) return schema instanceof z.ZodUnknown;
  const places: PayloadPlaces = { fields: [], within: [] };
  for (const [field, each] of Object.entries<z.core.$ZodType>(schema.shape)) {
    const found = search(each);
    if (found === true) places.fields.push(field);
    else if (found) places.within.push([field, found]);
  }
  return places.fields.length + places.within.length > 0 && places;
}

/** Nothing if the route's answers hold none. What every key may read, such as the catalogue, is no workspace's data. */
export function payloadPlacesOf(route: { access: string; response?: z.ZodType }): PayloadPlaces | undefined {
  const found = route.response && route.access !== 'any' && route.access !== 'public' && search(route.response);
  if (found === true) throw new TypeError('An answer must be an object, with its payloads in fields.');
  return found || undefined;
}
