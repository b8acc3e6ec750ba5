/* The version of the interface, not of Grism. */
#define clAmdFftVersionMajor 2
#define clAmdFftVersionMinor 0
#define clAmdFftVersionPatch 0
