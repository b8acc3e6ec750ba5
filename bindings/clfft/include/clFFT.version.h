/* The version of the interface, not of Grism. */
#define clfftVersionMajor 2
#define clfftVersionMinor 12
#define clfftVersionPatch 2
