// The code with which a customer verifies deliveries. The guide, the portal and the manual all show what this writes.
import { go } from './go.ts';
import { java } from './java.ts';
import { node } from './node.ts';
import { php } from './php.ts';
import { python } from './python.ts';
import { recipeFor, type Signing } from './recipe.ts';
import { ruby } from './ruby.ts';

export interface Verifier {
  language: string;
  fence: string;
  needs: string;
  code: string;
}

/** None if the format signs a value that it does not send. */
export function verifiersFor(signing: Signing): Verifier[] {
  return [node, python, go, ruby, php, java].flatMap((language) => {
    const recipe = recipeFor(signing, language);
    if (!recipe) return [];
    const { name, fence } = language;
    return { language: name, fence, needs: language.needs(!recipe.hash), code: language.write(recipe) };
  });
}
