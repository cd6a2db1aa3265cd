// AVX2's masked moves, for the kernels that gen translates to NEON. A lane moves if its mask has the sign bit set,
// and the memory of the other lanes is not touched. The mask is read first, as it may share the data's registers.

#define MASKED(LANE, at, low, high) \
	LANE(R19, 31, 0(at), low.S[0]); \
	LANE(R19, 63, 4(at), low.S[1]); \
	LANE(R20, 31, 8(at), low.S[2]); \
	LANE(R20, 63, 12(at), low.S[3]); \
	LANE(R21, 31, 16(at), high.S[0]); \
	LANE(R21, 63, 20(at), high.S[1]); \
	LANE(R22, 31, 24(at), high.S[2]); \
	LANE(R22, 63, 28(at), high.S[3])

#define READ_MASK(low, high) VMOV low.D[0], R19; VMOV low.D[1], R20; VMOV high.D[0], R21; VMOV high.D[1], R22
#define LOAD_LANE(mask, bit, at, lane) TBZ $bit, mask, 3(PC); MOVWU at, R17; VMOV R17, lane
#define STORE_LANE(mask, bit, at, lane) TBZ $bit, mask, 3(PC); VMOV lane, R17; MOVW R17, at

#define MASKED_LOAD(at, maskLow, maskHigh, low, high) \
	READ_MASK(maskLow, maskHigh); \
	VMOVI $0, low.B16; \
	VMOVI $0, high.B16; \
	MASKED(LOAD_LANE, at, low, high)

#define MASKED_STORE(at, maskLow, maskHigh, low, high) \
	READ_MASK(maskLow, maskHigh); \
	MASKED(STORE_LANE, at, low, high)
