package connection

import (
	"bytes"
	"crypto/cipher"
	"crypto/des"
	"crypto/md5"
	"crypto/sha1"
	"encoding/asn1"
	"encoding/binary"
	"slices"
	"unicode/utf16"
)

// These are openssl's PBE-SHA1-3DES and PBE-MD5-DES. Java 17 reads no PEM key with a
// newer scheme, and the PKCS#8 library reads none with these.
const (
	sha1TripleDES = "1.2.840.113549.1.12.1.3"
	md5DES        = "1.2.840.113549.1.5.3"
)

// decryptLegacyPKCS8 reports false for any other scheme. A wrong passphrase gives rubbish.
func decryptLegacyPKCS8(der []byte, passphrase string) ([]byte, bool) {
	var info struct {
		Scheme struct {
			ID         asn1.ObjectIdentifier
			Parameters struct {
				Salt   []byte
				Rounds int
			}
		}
		Data []byte
	}
	if _, err := asn1.Unmarshal(der, &info); err != nil || len(info.Data) == 0 || len(info.Data)%des.BlockSize != 0 {
		return nil, false
	}
	salt, rounds := info.Scheme.Parameters.Salt, info.Scheme.Parameters.Rounds
	var key, iv []byte
	switch info.Scheme.ID.String() {
	case sha1TripleDES:
		key, iv = derivePKCS12(1, passphrase, salt, rounds)[:24], derivePKCS12(2, passphrase, salt, rounds)[:8]
	case md5DES:
		digest := md5.Sum(append([]byte(passphrase), salt...))
		for range rounds - 1 {
			digest = md5.Sum(digest[:])
		}
		key, iv = bytes.Repeat(digest[:8], 3), digest[8:] // Triple DES with one key is DES.
	default:
		return nil, false
	}
	block, _ := des.NewTripleDESCipher(key) // The key has the right length.
	cipher.NewCBCDecrypter(block, iv).CryptBlocks(info.Data, info.Data)
	return info.Data[:max(0, len(info.Data)-int(info.Data[len(info.Data)-1]))], true
}

// derivePKCS12 gives the first 40 bytes of RFC 7292's function (B.2), for a purpose: 1 is a key, and 2 an IV.
func derivePKCS12(purpose byte, passphrase string, salt []byte, rounds int) (derived []byte) {
	const size = sha1.BlockSize
	toBlocks := func(b []byte) []byte { return bytes.Repeat(b, size)[:(len(b)+size-1)/size*size] }
	wide, _ := binary.Append(nil, binary.BigEndian, utf16.Encode([]rune(passphrase+"\x00"))) // It takes any []uint16.
	input := slices.Concat(toBlocks(salt), toBlocks(wide))
	for range 2 {
		digest := sha1.Sum(slices.Concat(toBlocks([]byte{purpose}), input))
		for range rounds - 1 {
			digest = sha1.Sum(digest[:])
		}
		derived = append(derived, digest[:]...)
		// Each block of the input, as a number, grows by the repeated digest and 1.
		for block := range slices.Chunk(input, size) {
			for i, carry := size-1, 1; i >= 0; i, carry = i-1, carry>>8 {
				carry += int(block[i]) + int(digest[i%len(digest)])
				block[i] = byte(carry)
			}
		}
	}
	return derived
}
