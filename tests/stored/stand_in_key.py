"""moto's keys are random, so a fixture's secrets are "encrypted" by this instead. Like KMS, it checks the context."""

import json


def use_stand_in_key(world):
    def encrypt(KeyId, Plaintext, EncryptionContext):
        return {"CiphertextBlob": json.dumps([EncryptionContext, Plaintext.hex()]).encode()}

    def decrypt(KeyId, CiphertextBlob, EncryptionContext):
        context, plaintext = json.loads(CiphertextBlob)
        assert context == EncryptionContext
        return {"Plaintext": bytes.fromhex(plaintext)}

    world.stand_ins |= {"encrypt": encrypt, "decrypt": decrypt}
