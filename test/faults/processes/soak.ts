export const IS_SOAK = process.env.ANABRANCH_TEST_SOAK === '1';

/** How often to do something: a few times in every run of the tests, and many more in a soak. */
export const times = (short, long) => (IS_SOAK ? long : short);
