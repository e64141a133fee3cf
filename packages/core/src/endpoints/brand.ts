import { invalid } from '@hookline/contract';
import { headerName, isTransportHeader, type CompiledFormat } from '@hookline/signing/formats';

/** A brand becomes part of header names, and so could make one that frames the request, or that is taken. */
export function checkBrand(brand: string, format: CompiledFormat, ownHeaders: string[]): void {
  const names = format.headers.map((header) => headerName(header, brand));
  const all = [...names, ...ownHeaders, 'authorization'].map((name) => name.toLowerCase());
  const isTaken = (name: string): boolean => all.filter((each) => each === name.toLowerCase()).length > 1;
  const clash = names.find(
    (name, at) => format.headers[at]?.name.length !== 1 && (isTransportHeader(name) || isTaken(name)),
  );
  if (clash) throw invalid('brand', `it would make the header ${clash}, which is taken; choose another brand`);
}
